package elliptic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Family is a radial profile: [Gaussian], [Arctan] or [Student].
type Family interface {
	newShape(d int) (shape, error)
}

// A shape is the centred member of a family with unit covariance.
type shape interface {
	// transformNormal turns a standard normal vector into a point of the shape.
	transformNormal(z []float64, rng *rand.Rand)
	getLogDensity(radius float64) float64
	getMaxRadius() float64
	// getFisherFactor is the Fisher information over that of a Gaussian.
	getFisherFactor() float64
}

// Gaussian is the family of normal laws.
type Gaussian struct{}

func (Gaussian) newShape(d int) (shape, error) { return gaussianShape{float64(d)}, nil }

type gaussianShape struct{ d float64 }

func (gaussianShape) transformNormal([]float64, *rand.Rand) {}
func (gaussianShape) getMaxRadius() float64                 { return math.Inf(1) }
func (gaussianShape) getFisherFactor() float64              { return 1 }

func (g gaussianShape) getLogDensity(r float64) float64 {
	return -(r*r + g.d*math.Log(2*math.Pi)) / 2
}

// Arctan is the paper's family of smooth laws with compact support. A point
// has a uniform direction and the radius α·|arctan(Z/β)|^(1/d), for a standard
// normal Z. The paper takes β = 2; below √2 the density peaks on a ring.
type Arctan struct{ Beta float64 }

// Scale returns the α that gives unit covariance in dimension d.
func (a Arctan) Scale(d int) float64 {
	return math.Sqrt(float64(d) / a.computeExpectation(func(u float64) float64 {
		return math.Pow(math.Atan(u), 2/float64(d))
	}))
}

// computeExpectation returns E f(|Z|/β). In the variable log|Z| the integrand is analytic
// and decays at both ends, so the trapezoidal rule is exact to rounding.
func (a Arctan) computeExpectation(f func(u float64) float64) (sum float64) {
	const step = 1.0 / 16
	for s := -45.0; s <= 3; s += step {
		z := math.Exp(s)
		sum += f(z/a.Beta) * distuv.UnitNormal.Prob(z) * z
	}
	return 2 * step * sum
}

// Validate returns an error if Beta is outside the range in which the quadrature is accurate.
func (a Arctan) Validate() error {
	if !(a.Beta >= 1e-6 && a.Beta <= 1e6) {
		return fmt.Errorf("β is %g: it must lie between 1e-6 and 1e6", a.Beta)
	}
	return nil
}

func (a Arctan) newShape(d int) (shape, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	return arctanShape{a, float64(d), a.Scale(d)}, nil
}

type arctanShape struct {
	Arctan
	d, scale float64
}

func (a arctanShape) transformNormal(z []float64, rng *rand.Rand) {
	radius := a.scale * math.Pow(math.Atan(math.Abs(rng.NormFloat64())/a.Beta), 1/a.d)
	floats.Scale(radius/floats.Norm(z, 2), z)
}

func (a arctanShape) getMaxRadius() float64 { return a.scale * math.Pow(math.Pi/2, 1/a.d) }

// getLogDensity uses that y = (r/α)^d = |arctan(Z/β)| is the volume of the ball of
// radius r in units of that of radius α.
func (a arctanShape) getLogDensity(r float64) float64 {
	y := math.Pow(r/a.scale, a.d)
	if y >= math.Pi/2 {
		return math.Inf(-1)
	}
	u := math.Tan(y)
	logGamma, _ := math.Lgamma(a.d/2 + 1)
	logBall := a.d*math.Log(a.scale*math.SqrtPi) - logGamma
	return math.Log(2*a.Beta*(1+u*u)) + distuv.UnitNormal.LogProb(a.Beta*u) - logBall
}

func (a arctanShape) getFisherFactor() float64 {
	return a.d / (a.scale * a.scale) * a.computeExpectation(func(u float64) float64 {
		slope := u * (2 - a.Beta*a.Beta*(1+u*u)) // of the log density in y
		return slope * slope * math.Pow(math.Atan(u), 2-2/a.d)
	})
}

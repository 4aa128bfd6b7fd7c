package elliptic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// maxDegreesOfFreedom keeps the difference of two log-gamma values accurate to about nine digits.
const maxDegreesOfFreedom = 1e6

// Student is the family of multivariate t laws, scaled to have the given covariance: a point is
// Z·√((k − 2)/V), for a standard normal vector Z and a χ² variable V of k degrees of freedom.
// Its moments of order k and above are infinite.
type Student struct{ DegreesOfFreedom float64 }

// Validate returns an error if the laws have no covariance.
func (s Student) Validate() error {
	if !(s.DegreesOfFreedom > 2 && s.DegreesOfFreedom <= maxDegreesOfFreedom) {
		return fmt.Errorf("the degrees of freedom are %g: they must be above 2, or W₂ is infinite, and at most %g", s.DegreesOfFreedom, float64(maxDegreesOfFreedom))
	}
	return nil
}

func (s Student) newShape(d int) (shape, error) {
	return studentShape{s.DegreesOfFreedom, float64(d)}, s.Validate()
}

type studentShape struct{ k, d float64 }

func (s studentShape) transformNormal(z []float64, rng *rand.Rand) {
	floats.Scale(math.Sqrt((s.k-2)/distuv.ChiSquared{K: s.k, Src: rng}.Rand()), z)
}

func (studentShape) getMaxRadius() float64 { return math.Inf(1) }

func (s studentShape) getLogDensity(r float64) float64 {
	numerator, _ := math.Lgamma((s.k + s.d) / 2)
	denominator, _ := math.Lgamma(s.k / 2)
	return numerator - denominator - s.d/2*math.Log((s.k-2)*math.Pi) - (s.k+s.d)/2*math.Log1p(r*r/(s.k-2))
}

func (s studentShape) getFisherFactor() float64 {
	return s.k / (s.k - 2) * (s.k + s.d) / (s.k + s.d + 2)
}

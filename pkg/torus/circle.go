package torus

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrAccuracy reports densities whose transport cannot be computed accurately
// enough to be called the truth.
var ErrAccuracy = errors.New("the true transport cannot be computed accurately")

const (
	// Below minDensity the distribution function is flat to rounding, and the map undetermined.
	minDensity = 1e-10
	// accuracy is how well a quadrature must pass its own check.
	accuracy = 1e-9
)

// A Circle is the optimal transport between two densities on the circle. Its
// map is t(x) = Q_ν(F_μ(x) + θ) for the distribution function F and the
// quantile function Q, with the θ at which t(x) − x has mean zero.
// It is safe for concurrent use.
type Circle struct {
	mu, nu    *Density
	theta     float64
	cost      float64
	potential antiderivative
}

// NewCircle returns the transport from mu to nu, or an error that wraps [ErrAccuracy].
func NewCircle(mu, nu *Density) (*Circle, error) {
	for i, d := range []*Density{mu, nu} {
		if err := d.ValidatePositive(); err != nil {
			return nil, fmt.Errorf("%s: %w", [...]string{"μ", "ν"}[i], err)
		}
	}
	c := &Circle{mu: mu, nu: nu}
	if !mu.isSame(nu) {
		c.theta = findRoot(func(theta float64) (meanDisplacement, slope float64) {
			c.theta = theta
			edges := c.getEdges(1)
			return newAntiderivative(c.computeDisplacement, edges).getTotal(),
				newAntiderivative(func(x float64) float64 { return 1 / nu.At(c.Map(x)) }, edges).getTotal()
		}, -1, 1)
	}
	// The mean displacement is measured again on finer panels, which checks both θ and the quadrature.
	c.potential = newAntiderivative(func(x float64) float64 { return -2 * c.computeDisplacement(x) }, c.getEdges(2))
	if meanDisplacement := c.potential.getTotal(); !(math.Abs(meanDisplacement) < 100*accuracy) {
		return nil, fmt.Errorf("%w: the potential differs from a periodic one by %.1g; lower the concentrations, or give the uniform components more weight", ErrAccuracy, meanDisplacement)
	}
	c.cost = c.computeMean(func(x float64) float64 { return computeSquare(c.computeDisplacement(x)) })
	return c, nil
}

// getEdges returns panels that are short both in x and in t(x), however steep the map.
func (c *Circle) getEdges(refinement int) []float64 {
	edges := c.mu.getEdges(refinement)
	for _, y := range c.nu.getEdges(refinement)[1:] {
		x := c.invertMap(y)
		edges = append(edges, x-math.Floor(x))
	}
	slices.Sort(edges)
	return edges
}

// computeMean returns ∫f dμ.
func (c *Circle) computeMean(f func(x float64) float64) float64 {
	return newAntiderivative(func(x float64) float64 { return f(x) * c.mu.At(x) }, c.potential.edges).getTotal()
}

// Cost returns W₂².
func (c *Circle) Cost() float64 { return c.cost }

// Map returns t(x), not reduced modulo 1: it is increasing, and within ½ of x.
func (c *Circle) Map(x float64) float64 {
	if c.theta == 0 && c.mu.isSame(c.nu) {
		return x
	}
	return c.nu.computeQuantile(c.mu.cdf.evaluateAt(x) + c.theta)
}

func (c *Circle) invertMap(y float64) float64 {
	return c.mu.computeQuantile(c.nu.cdf.evaluateAt(y) - c.theta)
}
func (c *Circle) computeDisplacement(x float64) float64 { return c.Map(x) - x }

// Potentials returns φ(x) and ψ(x), with φ(0) = 0 and φ(x) + ψ(t(x)) = (t(x) − x)².
func (c *Circle) Potentials(x float64) (phi, psi float64) {
	source := c.invertMap(x)
	return c.potential.evaluateAt(x), computeSquare(x-source) - c.potential.evaluateAt(source)
}

// computeDerivatives returns t′, and the derivatives p of log μ(x) and q of log ν(t(x)).
func (c *Circle) computeDerivatives(x float64) (stretch, p, q float64) {
	y := c.Map(x)
	stretch = c.mu.At(x) / c.nu.At(y)
	return stretch, c.mu.computeScore(x), stretch * c.nu.computeScore(y)
}

// Constants are the quantities that the paper's expansions and bounds are stated in.
type Constants struct {
	Fisher, FisherMu, FisherNu float64 // I₀(μ,ν) along the geodesic, I₀(μ,μ) and I₀(ν,ν)
	Negentropy                 float64 // ∫μ log μ + ∫ν log ν
	MinStretch, MaxStretch     float64 // the extreme eigenvalues of Dt
	Lipschitz                  float64 // the Lipschitz constant of Dt
}

// Constants returns the integrals to about nine digits, and the extremes to about three.
func (c *Circle) Constants() Constants {
	k := Constants{
		FisherMu: c.mu.Fisher(), FisherNu: c.nu.Fisher(),
		Negentropy: c.mu.Negentropy() + c.nu.Negentropy(), MinStretch: math.Inf(1),
	}
	k.Fisher = c.computeMean(func(x float64) float64 {
		stretch, p, q := c.computeDerivatives(x)
		k.MinStretch, k.MaxStretch = min(k.MinStretch, stretch), max(k.MaxStretch, stretch)
		k.Lipschitz = max(k.Lipschitz, math.Abs(stretch*(p-q)))
		return (p*p + p*q + q*q) / (3 * stretch)
	})
	return k
}

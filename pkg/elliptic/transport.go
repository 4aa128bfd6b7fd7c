package elliptic

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Transport is the optimal transport from a law μ with covariance A to a law
// ν of the same family with covariance B. Below, Σ = (A^½·B·A^½)^½ and s is
// the mean of ν minus that of μ. It is safe for concurrent use.
//
// The cost and the potential hold for singular covariances too, with pseudo-inverses. If A is
// singular there may be no optimal map, and M gives only the part of y in the range of A.
type Transport struct {
	mu, nu *Law
	shift  []float64
	sigma  spectrum
	lambda float64
	matrix *mat.SymDense
}

// NewTransport returns the transport from mu to nu.
func NewTransport(mu, nu *Law) (*Transport, error) {
	if mu == nil || nu == nil || mu.root == nil || nu.root == nil {
		return nil, errors.New("a transport needs two laws from New, and one of them is nil or zero")
	}
	if mu.Dimension() != nu.Dimension() {
		return nil, fmt.Errorf("μ has dimension %d and ν has %d", mu.Dimension(), nu.Dimension())
	}
	if mu.family != nu.family {
		return nil, errors.New("the laws are of different families: their transport has no closed form")
	}
	// Σ comes from the singular values of A^½·B^½, because forming Σ² would
	// square the condition number.
	var product mat.Dense
	product.Mul(mu.root, nu.root)
	var svd mat.SVD
	if !svd.Factorize(&product, mat.SVDThinU) {
		return nil, errors.New("the covariances cannot be factorized")
	}
	t := Transport{mu: mu, nu: nu, shift: mu.subtractMean(nu.mean).RawVector().Data}
	t.sigma = spectrum{svd.Values(nil), new(mat.Dense)}
	svd.UTo(t.sigma.vectors)
	return t.withLambda(0), nil
}

// Entropic returns the transport with the entropy weight 2λ: its cost is T_λ,
// and its map gives the mean of y given x. Only Gaussians have one in closed form.
func (t *Transport) Entropic(lambda float64) (*Transport, error) {
	if t == nil || t.mu == nil {
		return nil, errors.New("the transport is nil or zero; make it with NewTransport")
	}
	if t.mu.family != (Gaussian{}) {
		return nil, errors.New("only Gaussian laws have an entropic transport in closed form")
	}
	if !(lambda >= 0) || math.IsInf(lambda, 1) {
		return nil, fmt.Errorf("λ is %g: it must be finite and not negative", lambda)
	}
	return t.withLambda(lambda), nil
}

func (t Transport) withLambda(lambda float64) *Transport {
	t.lambda = lambda
	t.matrix = computeCongruence(t.mu.inverseRoot, t.sigma.applyFunction(t.regularizeSigma))
	return &t
}

// regularizeSigma returns √(σ² + λ²/4) − λ/2 without cancellation.
func (t *Transport) regularizeSigma(sigma float64) float64 {
	if sigma == 0 {
		return 0
	}
	return sigma * sigma / (math.Hypot(sigma, t.lambda/2) + t.lambda/2)
}

// Cost returns W₂² = |s|² + tr A + tr B − 2·tr Σ or, for an entropic transport,
//
//	T_λ = |s|² + tr A + tr B − 2·tr C + λ·log det(I + C/λ),   C = (Σ² + λ²/4)^½ − λ/2.
func (t *Transport) Cost() float64 {
	if t.lambda == 0 && mat.Equal(t.mu.root, t.nu.root) {
		return floats.Dot(t.shift, t.shift) // exactly, where the traces would leave rounding error
	}
	cost := floats.Dot(t.shift, t.shift) + floats.Sum(t.mu.covariance.values) + floats.Sum(t.nu.covariance.values)
	for _, sigma := range t.sigma.values {
		c := t.regularizeSigma(sigma)
		cost -= 2 * c
		if t.lambda > 0 {
			cost += t.lambda * math.Log1p(c/t.lambda)
		}
	}
	return max(cost, 0)
}

// Matrix returns the linear part of the map, M = A^−½·Σ·A^−½ for λ = 0.
func (t *Transport) Matrix() *mat.SymDense {
	m := mat.NewSymDense(len(t.shift), nil)
	m.CopySym(t.matrix)
	return m
}

// Map returns the image of x.
func (t *Transport) Map(x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(t.matrix, t.mu.subtractMean(x))
	floats.Add(y.RawVector().Data, t.nu.mean)
	return y.RawVector().Data
}

// Potential returns the first potential zᵀ(I − M)z − 2·sᵀz, where z is x minus
// the mean of μ. Like any potential it is defined up to a constant.
func (t *Transport) Potential(x []float64) float64 {
	z := t.mu.subtractMean(x)
	return mat.Dot(z, z) - mat.Inner(z, t.matrix, z) - 2*floats.Dot(t.shift, z.RawVector().Data)
}

// Fisher returns the Fisher information averaged along the geodesic, I₀(μ,ν), or +Inf if a covariance is singular.
func (t *Transport) Fisher() float64 {
	if t.isSingular() {
		return math.Inf(1)
	}
	return t.mu.shape.getFisherFactor() * t.sigma.computeTrace(newPower(-1))
}

// Expansion returns the coefficients of S_λ − W₂² = c2·λ² + c4·λ⁴ + … for the
// Gaussians with the covariances of μ and ν. They are NaN if a covariance is singular.
func (t *Transport) Expansion() (c2, c4 float64) {
	if t.isSingular() {
		return math.NaN(), math.NaN()
	}
	delta := func(p float64) float64 {
		f := newPower(-p)
		return 2*t.sigma.computeTrace(f) - t.mu.covariance.computeTrace(f) - t.nu.covariance.computeTrace(f)
	}
	return delta(1) / 8, -delta(3) / 384
}

func (t *Transport) isSingular() bool {
	return t.mu.covariance.isSingular() || t.nu.covariance.isSingular()
}

// Diameter bounds the diameter of the union of the two supports. It is exact
// when the means are equal, and +Inf for laws without compact support.
func (t *Transport) Diameter() float64 {
	a, b := t.mu.getMaxSemiAxis(), t.nu.getMaxSemiAxis()
	return max(2*a, 2*b, a+b+floats.Norm(t.shift, 2))
}

// getMaxSemiAxis is the longest semi-axis of the support.
func (l *Law) getMaxSemiAxis() float64 {
	return l.MaxRadius() * math.Sqrt(l.covariance.getMaxEigenvalue())
}

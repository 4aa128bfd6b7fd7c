package sampling

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/w2lab/w2lab/experiments"
)

// A convexFunction u deforms a standard normal vector Z by its gradient, which has mean zero.
// That gradient is the optimal map, and it changes the shape of the law, not only its covariance.
type convexFunction interface {
	// evaluateWithGradient returns u(z), and sets gradient to ∇u(z).
	evaluateWithGradient(z, gradient []float64) float64
	// computeCost returns E|∇u(Z) − Z|².
	computeCost(dimension int) float64
}

// A deformation is a family in which μ is the law of Z/√d, and ν that of ∇u(Z)/√d + shift.
// For pair = "same", u(z) = |z|²/2.
type deformation struct {
	name     string
	function convexFunction
	// isRotated says that u takes coordinates along the eigenvectors of covariance_nu, which are random by default.
	isRotated bool
}

func init() {
	for _, family := range []deformation{
		{"lognormal", lognormalFunction{}, false},
		{"oblique", lognormalFunction{}, true},
		{"rounded", roundingFunction{}, false},
		{"rings", ringFunction{}, true},
		{"clusters", clusterFunction{}, true},
	} {
		experiments.RegisterFamily(experiments.Family{Name: family.name, IgnoresCovariances: !family.isRotated, NewPair: family.newPair})
	}
}

func (f deformation) newPair(m experiments.PairParameters) (*experiments.Pair, error) {
	d, root := m.Dimension, math.Sqrt(float64(m.Dimension))
	var axes mat.Dense
	var eigen mat.EigenSym
	if !eigen.Factorize(m.Covariances[1], true) {
		return nil, errors.New("the eigendecomposition of covariance_nu did not converge")
	}
	eigen.VectorsTo(&axes)
	rotate := func(rotation mat.Matrix, x []float64) []float64 {
		if !f.isRotated {
			return x
		}
		rotated := make([]float64, d)
		mat.NewVecDense(d, rotated).MulVec(rotation, mat.NewVecDense(d, x))
		return rotated
	}
	// transport returns the image of x, and the value at x of the convex function whose gradient that is.
	transport := func(x []float64) (image []float64, value float64) {
		if m.Measures.IsSamePair() {
			return floats.AddTo(make([]float64, d), x, m.Shift), floats.Dot(x, x)/2 + floats.Dot(m.Shift, x)
		}
		gradient := make([]float64, d)
		value = f.function.evaluateWithGradient(rotate(axes.T(), floats.ScaleTo(make([]float64, d), root, x)), gradient)
		image = floats.AddScaledTo(make([]float64, d), m.Shift, 1/root, rotate(&axes, gradient))
		return image, value/float64(d) + floats.Dot(m.Shift, x)
	}
	pair := &experiments.Pair{Cost: floats.Dot(m.Shift, m.Shift)}
	if !m.Measures.IsSamePair() {
		pair.Cost += f.function.computeCost(d) / float64(d)
	}
	pair.Potential = func(x []float64) float64 {
		_, value := transport(x)
		return floats.Dot(x, x) - 2*value
	}
	pair.Draw[0] = func(n int, rng *rand.Rand) [][]float64 {
		points := make([][]float64, n)
		for i := range points {
			points[i] = make([]float64, d)
			for k := range points[i] {
				points[i][k] = rng.NormFloat64() / root
			}
		}
		return points
	}
	pair.Draw[1] = func(n int, rng *rand.Rand) [][]float64 {
		points := pair.Draw[0](n, rng)
		for i, x := range points {
			points[i], _ = transport(x)
		}
		return points
	}
	return pair, nil
}

// maxNormalRadius bounds the integrals over a normal law: the mass beyond it is below 1e-30.
const maxNormalRadius = 12

func integrateInterval(f func(x float64) float64, low, high float64) float64 {
	return quad.Fixed(f, low, high, quadratureOrder, quad.Legendre{}, 0)
}

// A lognormalFunction maps each coordinate to a lognormal law with mean 0 and variance 1.
type lognormalFunction struct{}

const lognormalSigma = 0.6 // gives a skewness of 2.3

func (lognormalFunction) evaluateWithGradient(z, gradient []float64) (value float64) {
	deviation := math.Sqrt(math.Expm1(lognormalSigma * lognormalSigma))
	for k, v := range z {
		exponential := math.Exp(lognormalSigma * (v - lognormalSigma/2))
		gradient[k] = (exponential - 1) / deviation
		value += (exponential/lognormalSigma - v) / deviation
	}
	return value
}

func (lognormalFunction) computeCost(dimension int) float64 {
	correlation := lognormalSigma / math.Sqrt(math.Expm1(lognormalSigma*lognormalSigma))
	return 2 * float64(dimension) * (1 - correlation)
}

// A roundingFunction rounds each coordinate to a whole number, which gives ties.
type roundingFunction struct{}

func (roundingFunction) evaluateWithGradient(z, gradient []float64) (value float64) {
	for k, v := range z {
		gradient[k] = math.Round(v)
		value += gradient[k] * (v - gradient[k]/2)
	}
	return value
}

func (roundingFunction) computeCost(dimension int) (cost float64) {
	for level := -float64(maxNormalRadius); level <= maxNormalRadius; level++ {
		cost += integrateInterval(func(e float64) float64 { return e * e * distuv.UnitNormal.Prob(level+e) }, -0.5, 0.5)
	}
	return float64(dimension) * cost
}

// A ringFunction maps each pair of coordinates to an annulus, and leaves an odd last one as it is.
// A radius r goes to ringInnerRadius + ringWidth·(1 − exp(−r²/2)), which is uniform.
type ringFunction struct{}

const ringInnerRadius, ringWidth = 1, 0.8 // which keep the variance within 1%

func getRingRadius(radius float64) float64 {
	return ringInnerRadius - ringWidth*math.Expm1(-radius*radius/2)
}

func (ringFunction) evaluateWithGradient(z, gradient []float64) (value float64) {
	for k := 0; k+1 < len(z); k += 2 {
		radius := math.Hypot(z[k], z[k+1])
		sine, cosine := math.Sincos(math.Atan2(z[k+1], z[k]))
		gradient[k], gradient[k+1] = cosine*getRingRadius(radius), sine*getRingRadius(radius)
		value += (ringInnerRadius+ringWidth)*radius - ringWidth*math.Sqrt(math.Pi/2)*math.Erf(radius/math.Sqrt2)
	}
	if last := len(z) - 1; last%2 == 0 {
		gradient[last] = z[last]
		value += z[last] * z[last] / 2
	}
	return value
}

func (ringFunction) computeCost(dimension int) float64 {
	pairCost := integrateInterval(func(r float64) float64 { return math.Pow(getRingRadius(r)-r, 2) * r * math.Exp(-r*r/2) }, 0, maxNormalRadius)
	return float64(dimension/2) * pairCost
}

// A clusterFunction is u(z) = clusterSpread·|z|²/2 + clusterDistance·√d·max|zₖ|. It gives 2d separate clusters.
type clusterFunction struct{}

const clusterSpread, clusterDistance = 0.5, 0.6 // which give a total variance from 0.87 to 1.09 up to d = 30

func (clusterFunction) evaluateWithGradient(z, gradient []float64) float64 {
	axis := floats.MaxIdx(z)
	if least := floats.MinIdx(z); -z[least] > z[axis] {
		axis = least
	}
	offset := math.Copysign(clusterDistance*math.Sqrt(float64(len(z))), z[axis])
	floats.ScaleTo(gradient, clusterSpread, z)
	gradient[axis] += offset
	return clusterSpread*floats.Dot(z, z)/2 + offset*z[axis]
}

func (clusterFunction) computeCost(dimension int) float64 {
	const contraction = 1 - clusterSpread
	d := float64(dimension)
	meanMaximum := integrateInterval(func(t float64) float64 { return 1 - math.Pow(math.Erf(t/math.Sqrt2), d) }, 0, maxNormalRadius)
	return d*(contraction*contraction+clusterDistance*clusterDistance) - 2*contraction*clusterDistance*math.Sqrt(d)*meanMaximum
}

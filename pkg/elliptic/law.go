// Package elliptic provides elliptically contoured laws, random covariances,
// and the closed forms of optimal transport between two such laws.
//
// Two laws of one [Family] differ by an affine map, so W₂², the optimal map
// and the potentials depend on their means and covariances alone. For
// Gaussians the entropic cost has a closed form too. The cost is |x−y|², and
// the entropy has the weight 2λ.
package elliptic

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Law is the law of mean + A^½·X, where X is the member of a family that has
// unit covariance. It is safe for concurrent use.
type Law struct {
	family            Family
	shape             shape
	mean              []float64
	covariance        spectrum
	root, inverseRoot *mat.SymDense
}

// New returns the law of the family with the given mean and positive semidefinite
// covariance. A nil mean is the origin. With a singular covariance the law lies in a subspace and has no density.
func New(family Family, mean []float64, covariance mat.Symmetric) (*Law, error) {
	if isNil(family) || isNil(covariance) || covariance.SymmetricDim() == 0 {
		return nil, errors.New("a law needs a family and a covariance, and one of them is nil or empty")
	}
	d := covariance.SymmetricDim()
	if mean != nil && len(mean) != d {
		return nil, fmt.Errorf("the mean has %d coordinates and the covariance %d", len(mean), d)
	}
	if !isFinite(floats.Sum(mean)) {
		return nil, fmt.Errorf("the mean %v is not finite", mean)
	}
	shape, err := family.newShape(d)
	if err != nil {
		return nil, err
	}
	s, err := computeSpectrum(covariance)
	if err != nil {
		return nil, err
	}
	l := &Law{family, shape, make([]float64, d), s, s.applyFunction(math.Sqrt), s.applyFunction(newPower(-0.5))}
	copy(l.mean, mean)
	return l, nil
}

// isNil also recognizes a nil pointer inside an interface.
func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Dimension returns the number of coordinates of a point.
func (l *Law) Dimension() int { return len(l.mean) }

// Power returns A^p for the covariance A. It is zero on the null space of A.
func (l *Law) Power(p float64) *mat.SymDense { return l.covariance.applyFunction(newPower(p)) }

// Sample returns n independent points.
func (l *Law) Sample(n int, rng *rand.Rand) [][]float64 {
	d := l.Dimension()
	points, data := make([][]float64, n), make([]float64, n*d)
	z := make([]float64, d)
	from, to := mat.NewVecDense(d, z), mat.NewVecDense(d, nil)
	for i := range points {
		for k := range z {
			z[k] = rng.NormFloat64()
		}
		l.shape.transformNormal(z, rng)
		to.MulVec(l.root, from)
		points[i] = floats.AddTo(data[i*d:(i+1)*d:(i+1)*d], to.RawVector().Data, l.mean)
	}
	return points
}

// Radius returns the Mahalanobis distance |x − mean|_{A⁻¹}.
func (l *Law) Radius(x []float64) float64 {
	var z mat.VecDense
	z.MulVec(l.inverseRoot, l.subtractMean(x))
	return z.Norm(2)
}

// MaxRadius returns the [Law.Radius] at which the support ends, or +Inf.
func (l *Law) MaxRadius() float64 { return l.shape.getMaxRadius() }

// Density returns the probability density at x, or NaN if the covariance is singular.
func (l *Law) Density(x []float64) float64 {
	if l.covariance.isSingular() {
		return math.NaN()
	}
	return math.Exp(l.shape.getLogDensity(l.Radius(x)) - l.covariance.computeTrace(math.Log)/2)
}

// Fisher returns the Fisher information ∫|∇log μ|² dμ, or +Inf if the covariance is singular.
func (l *Law) Fisher() float64 {
	if l.covariance.isSingular() {
		return math.Inf(1)
	}
	return l.shape.getFisherFactor() * l.covariance.computeTrace(newPower(-1))
}

func (l *Law) subtractMean(x []float64) *mat.VecDense {
	return mat.NewVecDense(len(x), floats.SubTo(make([]float64, len(x)), x, l.mean))
}

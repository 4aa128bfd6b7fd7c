package elliptic

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// RandomCovariance returns GGᵀ/tr(GGᵀ) for a d×3d standard normal matrix G.
// Its eigenvalues follow the Marčenko–Pastur law of ratio 1/3, which keeps
// the anisotropy moderate in any dimension.
func RandomCovariance(d int, rng *rand.Rand) *mat.SymDense { return DrawWishart(d, 3*d, rng) }

// DrawWishart returns GGᵀ/tr(GGᵀ) for a d×columnCount standard normal matrix G. Its Marčenko–Pastur
// ratio is d/columnCount, and above 1 it is singular.
func DrawWishart(d, columnCount int, rng *rand.Rand) *mat.SymDense {
	g := make([]float64, d*columnCount)
	for i := range g {
		g[i] = rng.NormFloat64()
	}
	var a mat.SymDense
	a.SymOuterK(1, mat.NewDense(d, columnCount, g))
	a.ScaleSym(1/a.Trace(), &a)
	return &a
}

// Covariance returns the matrix with the given rows, or an error if it is not
// square, symmetric and positive semidefinite, up to rounding.
func Covariance(rows [][]float64) (*mat.SymDense, error) {
	d := len(rows)
	if d == 0 {
		return nil, errors.New("the covariance has no rows")
	}
	for i, row := range rows {
		if len(row) != d {
			return nil, fmt.Errorf("row %d of the covariance has %d entries: a matrix of %d rows needs %[3]d", i+1, len(row), d)
		}
	}
	a := mat.NewSymDense(d, nil)
	for i, row := range rows {
		for j, v := range row[:i+1] {
			if math.Abs(v-rows[j][i]) > entryRoundoff*math.Sqrt(math.Abs(row[i]*rows[j][j])) {
				return nil, fmt.Errorf("the covariance is not symmetric: row %d, column %d is %g, but row %[2]d, column %[1]d is %[4]g", i+1, j+1, v, rows[j][i])
			}
			a.SetSym(i, j, (v+rows[j][i])/2)
		}
	}
	// The factorization settles the usual case at a small fraction of the cost of the eigenvalues.
	if hasEigenvaluesAbove(a, -entryRoundoff/2*a.Trace()) {
		return a, nil
	}
	if _, err := computeSpectrum(a); err != nil {
		return nil, err
	}
	return a, nil
}

// IsSingular reports whether a covariance has an eigenvalue that is zero up to rounding.
func IsSingular(covariance *mat.SymDense) bool {
	return !hasEigenvaluesAbove(covariance, minEigenvalueRatio*covariance.Trace())
}

func hasEigenvaluesAbove(a *mat.SymDense, bound float64) bool {
	shifted := mat.NewSymDense(a.SymmetricDim(), nil)
	shifted.CopySym(a)
	for i := range a.SymmetricDim() {
		shifted.SetSym(i, i, a.At(i, i)-bound)
	}
	var cholesky mat.Cholesky
	return isFinite(mat.Sum(shifted)) && cholesky.Factorize(shifted)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A spectrum is a positive semidefinite matrix in its eigenbasis.
type spectrum struct {
	values  []float64 // ascending
	vectors *mat.Dense
}

const (
	// minEigenvalueRatio separates a positive eigenvalue from the round-off of the decomposition.
	minEigenvalueRatio = 1e-14
	// entryRoundoff is the relative error allowed in the entries of a given matrix, such as one printed to ten digits.
	entryRoundoff = 1e-9
)

func computeSpectrum(a mat.Symmetric) (spectrum, error) {
	var eigen mat.EigenSym
	if !isFinite(mat.Sum(a)) || !eigen.Factorize(a, true) {
		return spectrum{}, errors.New("the covariance has an entry that is not a finite number")
	}
	s := spectrum{eigen.Values(nil), new(mat.Dense)}
	minimum, maximum := s.values[0], s.getMaxEigenvalue()
	if minimum < -entryRoundoff*floats.SumCompensated(s.values) {
		return spectrum{}, fmt.Errorf("the covariance is not positive definite or semidefinite: its eigenvalues run from %.3g to %.3g; enlarge its diagonal", minimum, maximum)
	}
	for i := 0; i < len(s.values) && s.values[i] <= minEigenvalueRatio*maximum; i++ {
		s.values[i] = 0
	}
	eigen.VectorsTo(s.vectors)
	return s, nil
}

func (s spectrum) isSingular() bool { return s.values[0] == 0 }

func (s spectrum) getMaxEigenvalue() float64 { return s.values[len(s.values)-1] }

// computeTrace returns tr f(A).
func (s spectrum) computeTrace(f func(float64) float64) (sum float64) {
	for _, v := range s.values {
		sum += f(v)
	}
	return sum
}

// applyFunction returns f(A).
func (s spectrum) applyFunction(f func(float64) float64) *mat.SymDense {
	diagonal := mat.NewDiagDense(len(s.values), nil)
	for i, v := range s.values {
		diagonal.SetDiag(i, f(v))
	}
	return computeCongruence(s.vectors, diagonal)
}

// newPower returns v ↦ v^p, with 0 ↦ 0 as in a pseudo-inverse.
func newPower(p float64) func(float64) float64 {
	return func(v float64) float64 {
		if v == 0 {
			return 0
		}
		return math.Pow(v, p)
	}
}

// computeCongruence returns B·A·Bᵀ.
func computeCongruence(b mat.Matrix, a mat.Symmetric) *mat.SymDense {
	var p mat.Dense
	p.Product(b, a, b.T())
	return mat.NewSymDense(a.SymmetricDim(), p.RawMatrix().Data)
}

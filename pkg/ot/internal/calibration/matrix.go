package calibration

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

func multiplyMatrices(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(a, b)
	return &product
}

// A spectrum is the eigendecomposition of a positive semidefinite matrix, with positive values in increasing order.
type spectrum struct {
	values  []float64
	vectors *mat.Dense
}

// minRelativeEigenvalue replaces the eigenvalues that round-off has made zero or negative.
const minRelativeEigenvalue = 1e-16

// decomposeSymmetric reads the upper triangle of a square matrix with contiguous rows. If the QR iteration does
// not converge it returns the spectrum of the identity: every positive definite map gives a valid bound.
func decomposeSymmetric(a *mat.Dense) spectrum {
	size := a.RawMatrix().Rows
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(size, a.RawMatrix().Data), true) {
		ones := slices.Repeat([]float64{1}, size)
		return spectrum{ones, mat.DenseCopyOf(mat.NewDiagDense(size, ones))}
	}
	s := spectrum{eigen.Values(nil), &mat.Dense{}}
	eigen.VectorsTo(s.vectors)
	for k, value := range s.values {
		s.values[k] = max(value, minRelativeEigenvalue*s.values[size-1], math.SmallestNonzeroFloat64)
	}
	return s
}

func (s spectrum) computePower(exponent float64) *mat.Dense {
	powers := make([]float64, len(s.values))
	for k, value := range s.values {
		powers[k] = math.Pow(value, exponent)
	}
	var scaled mat.Dense
	scaled.Apply(func(_, k int, v float64) float64 { return v * powers[k] }, s.vectors)
	return multiplyMatrices(&scaled, s.vectors.T())
}

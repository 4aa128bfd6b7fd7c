package calibration

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// Beyond maxPursuitDimension a search costs more than the exact solves. With fewer than
	// minPursuitDrawsPerDimension it finds only noise.
	maxPursuitDimension         = 64
	minPursuitDrawsPerDimension = 20
	// maxPursuitIterations is about twice what independent coordinates in dimension 30 need.
	maxPursuitIterations = 30
	// minWhiteningEigenvalue, relative to the largest, keeps directions of no variance from being amplified.
	minWhiteningEigenvalue = 1e-3
)

// canPursue reports whether [findPursuitAxes] is worth its time on a block.
func canPursue(dimension int, b block) bool {
	return dimension > 1 && dimension <= maxPursuitDimension && min(len(b[0]), len(b[1])) >= minPursuitDrawsPerDimension*dimension
}

// findPursuitAxes returns orthonormal axes, one in each row, along which the two sides of a block differ
// in skewness or in the weight of their tails. It is the symmetric fixed-point iteration of FastICA
// (Hyvärinen 1999) on the difference of the two sides' contrasts, which are z·√(1 + z²) and √(1 + z²).
func findPursuitAxes(p *pool, b block) *mat.Dense {
	dimension := p.getDimension()
	points, masses := mat.NewDense(b.countAtoms(), dimension, nil), []float64{} // masses are negative on the second side
	moment := mat.NewDense(dimension, dimension, nil)
	for side, sign := range [2]float64{1, -1} {
		drawCount := b[side].CountDraws()
		for _, atom := range b[side] {
			points.SetRow(len(masses), p.getRow(atom.Index))
			masses = append(masses, sign*atom.Count/drawCount)
		}
	}
	quantizeCoordinates(points.RawMatrix().Data)
	var weighted mat.Dense
	weighted.Apply(func(i, _ int, v float64) float64 { return v * math.Abs(masses[i]) / 2 }, points)
	moment.Mul(weighted.T(), points)
	principal := decomposeSymmetric(moment)
	for k, value := range principal.values {
		principal.values[k] = max(value, minWhiteningEigenvalue*principal.values[dimension-1])
	}
	white, axes := multiplyMatrices(points, principal.computePower(-0.5)), mat.DenseCopyOf(principal.vectors.T())
	var projections mat.Dense
	for range maxPursuitIterations {
		projections.Mul(axes, white.T())
		curvatures := make([]float64, dimension)
		for k := range curvatures {
			curvatures[k] = differentiateContrast(projections.RawRowView(k), masses)
		}
		next := multiplyMatrices(&projections, white)
		for k, curvature := range curvatures {
			floats.AddScaled(next.RawRowView(k), -curvature, axes.RawRowView(k))
		}
		axes = orthonormalizeRows(next, axes)
	}
	// Undoing the whitening gives the directions of large variance the most weight.
	return orthonormalizeRows(multiplyMatrices(axes, principal.computePower(0.5)), axes)
}

// The weights of the two contrasts are the inverses of their variances under a normal law, after the
// parts that its mean and variance explain.
const skewContrastWeight, tailContrastWeight = 3.2, 210

// differentiateContrast takes the projections of the points on an axis. The contrast is the sum of the two
// functions, each times the difference of the sides' means of it. It replaces each projection with its
// mass times the contrast's derivative, and returns the like sum of second derivatives.
func differentiateContrast(projections, masses []float64) (curvature float64) {
	var skew, tail float64
	for i, z := range projections {
		term := masses[i] * math.Sqrt(1+z*z)
		skew += skewContrastWeight * term * z
		tail += tailContrastWeight * term
	}
	for i, z := range projections {
		inverseRoot := 1 / math.Sqrt(1+z*z)
		projections[i] = masses[i] * (skew*(1+2*z*z) + tail*z) * inverseRoot
		curvature += masses[i] * (skew*z*(3+2*z*z) + tail) * inverseRoot * inverseRoot * inverseRoot
	}
	return curvature
}

// orthonormalizeRows returns the orthogonal matrix nearest to a, or the fallback if the SVD does not converge.
func orthonormalizeRows(a, fallback *mat.Dense) *mat.Dense {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThin) {
		return fallback
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	return multiplyMatrices(&left, right.T())
}

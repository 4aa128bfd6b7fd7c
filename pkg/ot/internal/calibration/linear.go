package calibration

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// maxRank bounds the dimension in which the linear map is a full matrix. The time of a fit is
	// cubic in it. On the remaining directions the map is a multiple of the identity.
	maxRank = 128
	// minRidge, relative to the mean eigenvalue, keeps the map finite for singular covariances.
	// It must be far above √(float64 precision), since the fit squares the condition number.
	minRidge = 1e-6
	// linearPermutationCount refits estimate the bias of a fit, to about 1/(2·rank) of its size.
	linearPermutationCount = 3
	// shrinkageRoundCount rounds suffice: the first is exact for equal laws, and the second corrects for unequal covariances.
	shrinkageRoundCount = 2
	// bisectionSteps resolve a number in [0, 1] to the precision of float64.
	bisectionSteps = 52
)

// A linearMap is a positive definite matrix M, in its eigenbasis. Since ⟨x, y⟩ = ⟨M^½x, M^−½y⟩,
//
//	W₂²(X, Y) = E|X|² + E|Y|² − E|M^½X|² − E|M^−½Y|² + W₂²(M^½X, M^−½Y)
//
// for every such M. The first four terms are the lower bound that M gives.
type linearMap struct {
	eigenvectors *mat.Dense
	// Each of these has an element for each eigenvector, and a last one for all other directions.
	logEigenvalues []float64
	moments        [2][]float64 // the second moments of the two sides
}

// A subspace is the coordinates of a pool's points in an orthonormal basis of at most maxRank vectors.
type subspace struct {
	pool        *pool
	basis       *mat.Dense // nil for the standard basis
	coordinates *mat.Dense
}

// newSubspace returns the whole space, or else about the leading principal subspace of the block,
// by subspace iteration (Halko, Martinsson and Tropp 2011).
func newSubspace(p *pool, b block, rng *rand.Rand) subspace {
	if p.getDimension() <= maxRank {
		return subspace{p, nil, p.points}
	}
	rows := gatherWeightedRows(p.points, slices.Concat(b[0], b[1]))
	scores := mat.NewDense(b.countAtoms(), min(maxRank, b.countAtoms()), nil)
	scores.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, scores)
	scores = multiplyMatrices(rows, multiplyMatrices(rows.T(), scores))
	var svd mat.SVD
	basis := &mat.Dense{}
	if !svd.Factorize(multiplyMatrices(rows.T(), scores), mat.SVDThinU) {
		basis = mat.NewDense(p.getDimension(), 1, nil)
		basis.Set(0, 0, 1)
	} else {
		svd.UTo(basis)
	}
	return subspace{p, basis, multiplyMatrices(p.points, basis)}
}

// embedVectors returns vectors of the subspace, one in each column, in the standard basis.
func (s subspace) embedVectors(vectors *mat.Dense) *mat.Dense {
	if s.basis == nil {
		return vectors
	}
	return multiplyMatrices(s.basis, vectors)
}

func (s subspace) computeMoments(b block) (moments [2]*mat.Dense) {
	for side, draws := range b {
		rows := gatherWeightedRows(s.coordinates, draws)
		moments[side] = multiplyMatrices(rows.T(), rows)
	}
	return moments
}

// fitLinearMap returns the optimal map between the second moments of the two sides, after each
// is mixed with the other, by the ratio of the rank to its number of draws.
func (s subspace) fitLinearMap(b block) linearMap {
	moments := s.computeMoments(b)
	rank := moments[0].RawMatrix().Rows
	traces := [2]float64{moments[0].Trace(), moments[1].Trace()}
	var regularized [2]*mat.Dense
	for side, draws := range b {
		share := math.Pow(float64(rank)/(float64(rank)+draws.CountDraws()), 2)
		regularized[side] = &mat.Dense{}
		regularized[side].Scale(share*computeSafeRatio(traces[side], traces[1-side]), moments[1-side])
		regularized[side].Add(regularized[side], moments[side])
		regularized[side].Scale(1/(1+share), regularized[side])
		for k := range rank {
			regularized[side].Set(k, k, regularized[side].At(k, k)+minRidge*(traces[0]+traces[1]+minRidge)/float64(rank))
		}
	}
	first := decomposeSymmetric(regularized[0])
	root, inverseRoot := first.computePower(0.5), first.computePower(-0.5)
	middle := decomposeSymmetric(multiplyMatrices(root, multiplyMatrices(regularized[1], root))).computePower(0.5)
	optimal := decomposeSymmetric(multiplyMatrices(inverseRoot, multiplyMatrices(middle, inverseRoot)))

	m := linearMap{eigenvectors: optimal.vectors}
	var otherMoments [2]float64
	for side, draws := range b {
		rotated := multiplyMatrices(moments[side], optimal.vectors)
		for k := range rank {
			m.moments[side] = append(m.moments[side], max(mat.Dot(rotated.ColView(k), optimal.vectors.ColView(k)), 0))
		}
		if s.basis != nil {
			otherMoments[side] = max(s.pool.computeSecondMoment(draws)-traces[side], 0)
		}
		m.moments[side] = append(m.moments[side], otherMoments[side])
	}
	for _, value := range optimal.values {
		m.logEigenvalues = append(m.logEigenvalues, math.Log(value))
	}
	m.logEigenvalues = append(m.logEigenvalues, math.Log(computeSafeRatio(otherMoments[1], otherMoments[0]))/2)
	return m
}

// computeSafeRatio returns the ratio of two second moments of a pool, and 1 if both are zero.
func computeSafeRatio(numerator, denominator float64) float64 {
	return (numerator + minRidge) / (denominator + minRidge)
}

// computeImageMoments returns E|M^½X|² and E|M^−½Y|².
func (m linearMap) computeImageMoments() (moments [2]float64) {
	for k, logValue := range m.logEigenvalues {
		moments[0] += math.Exp(logValue) * m.moments[0][k]
		moments[1] += math.Exp(-logValue) * m.moments[1][k]
	}
	return moments
}

// computeImageMoment returns the sum of the two image moments.
func (m linearMap) computeImageMoment() float64 {
	moments := m.computeImageMoments()
	return moments[0] + moments[1]
}

// interpolateMap returns the multiple of M^fraction whose two images have the same variance.
func (m linearMap) interpolateMap(fraction float64) linearMap {
	m.logEigenvalues = slices.Clone(m.logEigenvalues)
	floats.Scale(fraction, m.logEigenvalues)
	moments := m.computeImageMoments()
	floats.AddConst(math.Log(computeSafeRatio(moments[1], moments[0]))/2, m.logEigenvalues)
	return m
}

// shrinkMap returns the map between the identity and M whose image moment is the given one, or the nearest end.
func (m linearMap) shrinkMap(imageMoment float64) linearMap {
	low, high := 0.0, 1.0
	for range bisectionSteps {
		if middle := (low + high) / 2; m.interpolateMap(middle).computeImageMoment() > imageMoment {
			low = middle
		} else {
			high = middle
		}
	}
	return m.interpolateMap(low)
}

// applyMap returns a pool with the first sample's points times M^½, and the second's times M^−½.
func (s subspace) applyMap(m linearMap) subspace {
	image := *s.pool
	image.points = mat.DenseCopyOf(s.pool.points)
	vectors, rank := s.embedVectors(m.eigenvectors), len(m.logEigenvalues)-1
	for side, exponent := range [2]float64{0.5, -0.5} {
		draws := image.all[side]
		rows := image.points.Slice(draws[0].Index, draws[0].Index+len(draws), 0, image.getDimension()).(*mat.Dense)
		scalar := math.Exp(exponent * m.logEigenvalues[rank])
		scaled := mat.DenseCopyOf(vectors)
		scaled.Apply(func(_, k int, v float64) float64 { return v * (math.Exp(exponent*m.logEigenvalues[k]) - scalar) }, vectors)
		correction := multiplyMatrices(multiplyMatrices(rows, scaled), vectors.T())
		rows.Scale(scalar, rows)
		rows.Add(rows, correction)
	}
	if s.basis == nil {
		return subspace{&image, nil, image.points}
	}
	return subspace{&image, s.basis, multiplyMatrices(image.points, s.basis)}
}

// normalizeBlock returns the images of the samples under the linear map that matches their covariances,
// shrunk until its lower bound is unbiased. The bias is that of a refit on permutations of the images.
// Those depend on the shrinkage, so the two alternate, from the images under a multiple of the identity,
// which it returns too.
func (s subspace) normalizeBlock(b block, rng *rand.Rand) (scaled, images subspace) {
	fitted := s.fitLinearMap(s.pool.all)
	scaled = s.applyMap(fitted.interpolateMap(0))
	images = scaled
	for range shrinkageRoundCount {
		relativeBias := 0.0
		for range linearPermutationCount {
			refitted := images.fitLinearMap(b.permuteRows(rng))
			moment := floats.Sum(refitted.moments[0]) + floats.Sum(refitted.moments[1])
			relativeBias += 1 - computeSafeRatio(refitted.computeImageMoment(), moment)
		}
		relativeBias *= s.pool.all.getMeanWeight() / b.getMeanWeight() / linearPermutationCount
		images = s.applyMap(fitted.shrinkMap(fitted.computeImageMoment() / (1 - relativeBias)))
	}
	return scaled, images
}

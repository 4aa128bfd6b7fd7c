package calibration

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A model is a map between the two samples whose cost is known: a linear map, and a shape map
// between the two images of that.
type model struct {
	images    *pool
	shape     shapeMap
	noiseCost float64 // the part of the shape map's cost that is due to sampling noise
}

const (
	// minShapeSignal is the least ratio of a shape map's cost to that of a fit on a permutation.
	// At 2, half of the cost is signal.
	minShapeSignal = 2
	// maxShapeValues bounds atoms × dimension of each side of the block on which the candidates are compared.
	maxShapeValues = 1 << 18
	// costResolution, in the units of a pool, is far above round-off. Of two candidates that differ by less, the first is chosen.
	costResolution = 1e-7
)

// A candidate is a class of shape maps on the images of one linear map.
type candidate struct {
	images      *pool
	getFeatures func(b block) shapeMap
}

// listCandidates returns the classes of shape maps to compare on a block.
func listCandidates(scaled, normalized subspace, b block) []candidate {
	p, dimension := normalized.pool, normalized.pool.getDimension()
	getCoordinates := func(block) shapeMap { return shapeMap{featureCount: dimension} }
	getAxes := func(axes *mat.Dense) shapeMap { return shapeMap{featureCount: axes.RawMatrix().Rows, axes: axes} }
	candidates := []candidate{{p, getCoordinates}}
	if dimension == 1 {
		return candidates
	}
	moments := normalized.computeMoments(b)
	moments[0].Add(moments[0], moments[1])
	principalAxes := mat.DenseCopyOf(normalized.embedVectors(decomposeSymmetric(moments[0]).vectors).T())
	candidates = append(candidates,
		candidate{scaled.pool, getCoordinates}, // keeps the ties of a coordinate, which the noise of a full matrix breaks
		candidate{p, func(block) shapeMap { return getAxes(principalAxes) }},
		candidate{p, func(block) shapeMap { return shapeMap{featureCount: 1, isRadial: true} }})
	if canPursue(dimension, b) {
		candidates = append(candidates, candidate{p, func(b block) shapeMap { return getAxes(findPursuitAxes(p, b)) }})
	}
	return candidates
}

// chooseModel returns the model with the greatest lower bound, less its sampling noise. It compares
// them on a subsample of the source, and fits the chosen one to the whole samples.
func chooseModel(original *pool, source block, rng *rand.Rand) model {
	scaled, normalized := newSubspace(original, source, rng).normalizeBlock(source, rng)
	var b block
	for side := range b {
		b[side] = source[side].Subsample(rng, min(max(maxShapeValues/original.getDimension(), MinDrawCount), minBlockAtoms))
	}
	drawCount := min(b[0].CountDraws(), b[1].CountDraws())
	for side := range b {
		b[side], _ = b[side].Split(rng, drawCount) // for the same reason as in a [level]
	}
	computeLinearBound := func(images *pool) float64 {
		return 2 - images.computeSecondMoment(images.all[0]) - images.computeSecondMoment(images.all[1])
	}
	permuted := b.permuteRows(rng)
	best, bestBound := model{images: normalized.pool}, computeLinearBound(normalized.pool)
	for _, c := range listCandidates(scaled, normalized, b) {
		shape := c.getFeatures(b).fitCurves(c.images, b)
		bound := computeLinearBound(c.images) + shape.getCost()
		if bound <= bestBound+costResolution {
			continue
		}
		noiseCost := c.getFeatures(permuted).fitCurves(c.images, permuted).getCost()
		if shape.getCost() > minShapeSignal*noiseCost && bound-noiseCost > bestBound+costResolution {
			best, bestBound = model{c.images, shape, noiseCost}, bound-noiseCost
		}
	}
	if !slices.Equal(b[0], original.all[0]) || !slices.Equal(b[1], original.all[1]) {
		best.shape = best.shape.fitCurves(best.images, original.all)
		best.noiseCost *= original.all.getMeanWeight() / b.getMeanWeight()
	}
	return best
}

package ot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// What counts as discrete. On such clouds exact transport has little sampling bias, and smoothing only adds to it.
const (
	// maxSingletonShare bounds the mass on points that were drawn once, which estimates the mass of the
	// points not yet seen (Good 1953). A bootstrap sample of continuous data has 0.37.
	maxSingletonShare = 0.25
	// minOccupancy is the least ratio of points to the nodes of the lattice that they lie on.
	minOccupancy = 0.05
	// maxSparseLatticePoints bounds the unweighted clouds that count as a lattice. Larger ones without
	// many ties are rounded continuous data.
	maxSparseLatticePoints = 5000
	// minSharedMass is the least mass of a weighted cloud on points of the other cloud.
	minSharedMass = 0.5
	// Above maxBinnedDimension, more than maxSharedPoints shared points are a reweighted continuous sample.
	maxBinnedDimension = 3
	maxSharedPoints    = 1000
	// A weighted cloud is a histogram up to maxBinCount points, and up to maxPlanarBinCount in one or
	// two dimensions, where S has no smaller error than the plug-in.
	maxBinCount       = 32
	maxPlanarBinCount = 1000
	// latticeTolerance, in steps, allows for bin centres that were printed with few digits.
	latticeTolerance = 0.02
)

// isDiscrete reports whether a cloud is a histogram or a sample of a discrete law.
func (s *side) isDiscrete(other *side) bool {
	c := s.space.(cloudSpace)
	if s.computeSingletonShare() <= maxSingletonShare {
		return true
	}
	if !s.hasUnequalWeights() {
		return c.Len() <= maxSparseLatticePoints && c.isOnLattice()
	}
	return c.Len() <= maxBinCount || c.D <= 2 && c.Len() <= maxPlanarBinCount || c.isOnLattice() ||
		(c.D <= maxBinnedDimension || c.Len() <= maxSharedPoints) && s.computeSharedMass(other) >= minSharedMass
}

func (s *side) hasUnequalWeights() bool {
	largest := slices.Max(s.weights)
	return s.drawCount == 0 && slices.ContainsFunc(s.weights, func(weight float64) bool { return weight > 0 && weight < largest })
}

// computeSingletonShare returns the share of the mass that is on points drawn once. It leaves out the
// most frequent point, such as the zero of zero-inflated continuous data.
func (s *side) computeSingletonShare() float64 {
	masses := s.getMasses()
	drawCounts := make([]float64, len(masses))
	for i, k := range s.index {
		if k >= 0 {
			drawCounts[k] += math.Round(s.weights[i] / s.getDrawWeight(i))
		}
	}
	// Draws are counted, not summed by weight, so that counts and repeated rows compare alike.
	singletonCount := floats.Count(func(count float64) bool { return count == 1 }, drawCounts)
	return float64(singletonCount) / (floats.Sum(drawCounts) - slices.Max(drawCounts) + 1)
}

// computeSharedMass returns the mass on points that the other cloud lists too, with any weight.
func (s *side) computeSharedMass(other *side) (mass float64) {
	otherPoints := slices.SortedFunc(slices.Values(other.measure.(Cloud).Points), slices.Compare)
	for i, point := range s.measure.(Cloud).Points {
		if _, isShared := slices.BinarySearchFunc(otherPoints, point, slices.Compare); isShared {
			mass += s.weights[i]
		}
	}
	return mass
}

// isOnLattice reports whether the points fill at least minOccupancy of a product of levels.
func (c cloudSpace) isOnLattice() bool {
	nodeCount := 1.0
	for axis := range c.D {
		levels := c.computeMarginal(axis)
		if 2*len(levels) <= c.Len() {
			nodeCount *= float64(len(levels))
		} else {
			nodeCount *= levels.countLatticeNodes()
		}
		if float64(c.Len()) < minOccupancy*nodeCount {
			return false
		}
	}
	return true
}

const (
	// discreteErrorBound is the bound on |S − W₂²|/W₂². That of R is at most twice as large.
	discreteErrorBound = 0.005
	// lambdaOverSquaredSpacing is small enough whatever the cost: moving a share q of a point's mass by
	// one spacing h costs q·h², and changes S by about 2λq·(1 + log 1/q), which is 1% of that at q = 10⁻¹⁰.
	lambdaOverSquaredSpacing = 2e-4
)

// chooseDiscreteLambda returns the larger of two λ at which S and R are within 1% of exact transport.
// The first follows from |S − W₂²| ≤ λ·(H(μ) + H(ν)), where H is the entropy of the weights.
func chooseDiscreteLambda(clouds [2]cloudSpace, marginals marginalComparison) float64 {
	entropy := max(stat.Entropy(clouds[0].Weights)+stat.Entropy(clouds[1].Weights), 1)
	cost := max(marginals.cost, clouds[0].estimateNearestCost(clouds[1]), clouds[1].estimateNearestCost(clouds[0]))
	squaredSpacing := min(clouds[0].estimateSquaredSpacing(), clouds[1].estimateSquaredSpacing())
	return max(discreteErrorBound*cost/entropy, lambdaOverSquaredSpacing*squaredSpacing)
}

// estimateSquaredSpacing returns the least squared distance from a probe to another point.
func (c cloudSpace) estimateSquaredSpacing() float64 {
	least := math.Inf(1)
	indices, _ := c.selectProbes()
	for _, i := range indices {
		_, distances := c.findNearestTwo(c.At(i))
		least = min(least, distances[1])
	}
	return least
}

// estimateNearestCost estimates, from the probes, a lower bound on W₂² that is the better one in high dimension:
// a point's mass goes at least to the nearest point of the other cloud, and what exceeds that one's to the next.
func (c cloudSpace) estimateNearestCost(other cloudSpace) (cost float64) {
	offset, probe := floats.SubTo(make([]float64, c.D), c.Centre, other.Centre), make([]float64, c.D)
	indices, masses := c.selectProbes()
	for k, i := range indices {
		nearest, distances := other.findNearestTwo(floats.AddTo(probe, c.At(i), offset))
		nearestShare := min(other.Weights[nearest]/c.Weights[i], 1)
		cost += masses[k] * (nearestShare*distances[0] + (1-nearestShare)*distances[1])
	}
	return cost
}

// findNearestTwo returns the index of the point nearest to x, and the two least squared distances from x.
func (c cloudSpace) findNearestTwo(x []float64) (nearest int, distances [2]float64) {
	distances = [2]float64{math.Inf(1), math.Inf(1)}
	for j := range c.Len() {
		point, distance := c.At(j), 0.0
		for k := 0; k < len(x) && distance < distances[1]; k++ {
			distance += (x[k] - point[k]) * (x[k] - point[k])
		}
		if distance < distances[0] {
			nearest, distances = j, [2]float64{distance, distances[0]}
		} else if distance < distances[1] {
			distances[1] = distance
		}
	}
	return nearest, distances
}

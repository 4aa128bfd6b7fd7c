package geometry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"
)

// maxSparseDimension is the dimension above which boxes exclude nothing at any practical size.
const maxSparseDimension = 16

// boxes holds the bounding box of each node of a tree.
type boxes struct {
	dimension          int
	centre, halfWidth  []float64 // node after node
	mass, maxLogWeight []float64
	leaves             []int32
	leafOf             []int32 // the position in leaves, for each point
}

func (b *boxes) getBox(index int32) (centre, halfWidth []float64) {
	first := int(index) * b.dimension
	return b.centre[first : first+b.dimension], b.halfWidth[first : first+b.dimension]
}

func (p *Points) getBoxes() *boxes {
	return p.boxes.getValue(func() *boxes {
		d, count := p.D, len(p.nodes)
		b := &boxes{dimension: d, mass: make([]float64, count), maxLogWeight: make([]float64, count), leafOf: make([]int32, p.Len())}
		low, high := make([]float64, count*d), make([]float64, count*d)
		for index, n := range slices.Backward(p.nodes) {
			left, right := index+1, int(n.right)
			if right != 0 {
				for k := range d {
					low[index*d+k], high[index*d+k] = min(low[left*d+k], low[right*d+k]), max(high[left*d+k], high[right*d+k])
				}
				b.mass[index], b.maxLogWeight[index] = b.mass[left]+b.mass[right], max(b.maxLogWeight[left], b.maxLogWeight[right])
				continue
			}
			computeBox(low[index*d:][:d], high[index*d:][:d], p.X[int(n.first)*d:int(n.end)*d])
			for i := n.first; i < n.end; i++ {
				b.mass[index] += p.Weights[i]
				b.leafOf[i] = int32(len(b.leaves))
			}
			b.maxLogWeight[index] = slices.Max(p.logWeight[n.first:n.end])
			b.leaves = append(b.leaves, int32(index))
		}
		for k := range low {
			centre := low[k] + (high[k]-low[k])/2
			low[k], high[k] = centre, max(high[k]-centre, centre-low[k])
		}
		b.centre, b.halfWidth = low, high
		return b
	})
}

// regressionRidge, relative to the number of points, makes the regression in a flat leaf definite.
const regressionRidge = 1e-9

// getLeafFactors returns, for each leaf, the Cholesky factor of the normal equations of an affine
// regression on the coordinates over the box's half widths.
func (p *Points) getLeafFactors() []float64 {
	return p.factors.getValue(func() []float64 {
		b, size := p.getBoxes(), p.D+1
		factors, regressors := make([]float64, len(b.leaves)*size*size), make([]float64, size)
		for position, leaf := range b.leaves {
			n, factor := p.nodes[leaf], factors[position*size*size:][:size*size]
			centre, inverseWidth := b.getScaling(leaf)
			regressors[p.D] = 1
			for i := int(n.first); i < int(n.end); i++ {
				for k, y := range p.At(i) {
					regressors[k] = (y - centre[k]) * inverseWidth[k]
				}
				for k, u := range regressors {
					row := factor[k*size:][:k+1]
					for l := range row {
						row[l] += u * regressors[l]
					}
				}
			}
			for k := range p.D {
				factor[k*size+k] += regressionRidge * float64(n.getCount())
			}
			gonum.Implementation{}.Dpotf2(blas.Lower, size, factor, size)
		}
		return factors
	})
}

// getScaling returns a box's centre and the inverses of its half widths, with 0 for a flat axis.
func (b *boxes) getScaling(index int32) (centre []float64, inverseWidth [maxSparseDimension]float64) {
	centre, halfWidth := b.getBox(index)
	for k, w := range halfWidth {
		if w > 1e-300 {
			inverseWidth[k] = 1 / w
		}
	}
	return centre, inverseWidth
}

// boundRoundoff is the margin on a bound, relative to the sizes of its terms: 64 ulps.
const boundRoundoff = 0x1p-46

// A scoreBounds bounds the score g_j − |x − y_j|² over each node of the columns' tree. With u the
// offset of a column from its box's centre, |u|² − g_j ≥ intercept + 2·slope·u. The slope is about
// the displacement back to the rows, so the bound stays tight between two different measures.
type scoreBounds struct {
	*boxes
	columns          *Points
	g                []float64
	slope, intercept []float64
}

func (s *scoreBounds) getSlope(index int32) []float64 {
	return s.slope[int(index)*s.dimension:][:s.dimension]
}

// fitPotential computes the bounds for the potential g.
func (s *scoreBounds) fitPotential(env Env, g []float64) {
	s.g = g
	s.slope, s.intercept = resizeBuffer(s.slope, len(s.centre)), resizeBuffer(s.intercept, len(s.mass))
	factors, size := s.columns.getLeafFactors(), s.dimension+1
	taskCount := CountTasks(estimateFitNanoseconds(s.columns), len(s.leaves))
	env.RunTasks(taskCount, func(_, task int) {
		coefficients := make([]float64, size)
		for position := task * len(s.leaves) / taskCount; position < (task+1)*len(s.leaves)/taskCount; position++ {
			s.fitLeaf(s.leaves[position], factors[position*size*size:][:size*size], coefficients)
		}
	})
	for index, n := range slices.Backward(s.columns.nodes) {
		if n.right != 0 {
			s.mergeChildren(int32(index), [2]int32{int32(index) + 1, n.right})
		}
	}
}

// fitLeaf takes the slope from least squares, and then the greatest intercept that is a bound.
func (s *scoreBounds) fitLeaf(leaf int32, factor, coefficients []float64) {
	d, n, slope := s.dimension, s.columns.nodes[leaf], s.getSlope(leaf)
	centre, inverseWidth := s.getScaling(leaf)
	x, g := s.columns.X[int(n.first)*d:int(n.end)*d], s.g[n.first:n.end]
	var lifted [leafSize]float64
	clear(coefficients)
	for j, potential := range g {
		y := x[j*d:][:d]
		lifted[j] = ComputeSquaredDistance(y, centre) - (potential - g[0])
		for k, v := range y {
			coefficients[k] += (v - centre[k]) * lifted[j]
		}
		coefficients[d] += lifted[j]
	}
	for k := range slope {
		coefficients[k] *= inverseWidth[k]
	}
	lower := gonum.Implementation{}
	lower.Dpotrs(blas.Lower, d+1, 1, factor, d+1, coefficients, 1)
	for k := range slope {
		slope[k] = coefficients[k] * inverseWidth[k] / 2
		if !(math.Abs(slope[k]) < 1e150) {
			slope[k] = 0
		}
	}
	least, magnitude := math.Inf(1), 0.0
	for j := range g {
		value := lifted[j]
		for k, v := range x[j*d:][:d] {
			value -= 2 * slope[k] * (v - centre[k])
		}
		if value < least {
			least, magnitude = value, math.Abs(lifted[j])
		}
	}
	s.intercept[leaf] = least - g[0] - boundRoundoff*(math.Abs(g[0])+math.Abs(least)+magnitude)
}

// mergeChildren derives a node's bound from its children's. A child counts for the slope along an axis by its extent.
func (s *scoreBounds) mergeChildren(parent int32, children [2]int32) {
	centre, _ := s.getBox(parent)
	slope := s.getSlope(parent)
	for k := range slope {
		sum, totalWeight := 0.0, 0.0
		for _, child := range children {
			childCentre, halfWidth := s.getBox(child)
			weight := halfWidth[k] * float64(s.columns.nodes[child].getCount())
			sum += weight * (s.getSlope(child)[k] + childCentre[k] - centre[k])
			totalWeight += weight
		}
		slope[k] = sum / (totalWeight + 1e-300)
	}
	s.intercept[parent] = math.Inf(1)
	for _, child := range children {
		childCentre, halfWidth := s.getBox(child)
		value, magnitude := s.intercept[child], math.Abs(s.intercept[child])
		for k, childSlope := range s.getSlope(child) {
			offset := childCentre[k] - centre[k]
			shift, tilt := offset*(offset-2*slope[k]), 2*math.Abs(childSlope+offset-slope[k])*halfWidth[k]
			value += shift - tilt
			magnitude += math.Abs(shift) + tilt
		}
		s.intercept[parent] = min(s.intercept[parent], value-boundRoundoff*magnitude)
	}
}

// boundScore returns an upper bound on the score at x over a node.
func (s *scoreBounds) boundScore(index int32, x []float64) float64 {
	centre, halfWidth := s.getBox(index)
	bound := -s.intercept[index]
	for k, slope := range s.getSlope(index) {
		offset := x[k] - centre[k]
		bound += 2*math.Abs(offset-slope)*halfWidth[k] - offset*offset
	}
	return bound
}

// boundScoreExcess returns an upper bound, over a node and a box of rows, on the score minus that
// of the reference column. The difference is convex in each coordinate of the row.
func (s *scoreBounds) boundScoreExcess(index int32, rowCentre, rowHalfWidth []float64, reference int) float64 {
	centre, halfWidth := s.getBox(index)
	origin := s.columns.At(reference)
	bound, magnitude := -s.intercept[index]-s.g[reference], math.Abs(s.g[reference])
	for k, slope := range s.getSlope(index) {
		offset, gap, reach := rowCentre[k]-centre[k], centre[k]-origin[k], rowHalfWidth[k]
		common := gap * (2*offset + gap)
		above := gap*reach + math.Abs(offset+reach-slope)*halfWidth[k]
		below := -gap*reach + math.Abs(offset-reach-slope)*halfWidth[k]
		worst := above + below + math.Abs(above-below) // twice the larger
		bound += common + worst
		magnitude += math.Abs(common) + math.Abs(worst)
	}
	return bound + boundRoundoff*magnitude
}

// A bestColumn is the state of a search for the column with the greatest score at a point.
type bestColumn struct {
	x           []float64
	weightScale float64 // of a column's log₂ weight in its score
	index       int
	score       float64
}

// searchBest visits a node by branch and bound. Any column is a valid reference for the bounds, so rounding does no harm.
func (s *scoreBounds) searchBest(index int32, best *bestColumn) {
	n := s.columns.nodes[index]
	if n.right == 0 {
		for j := int(n.first); j < int(n.end); j++ {
			if score := s.g[j] - ComputeSquaredDistance(best.x, s.columns.At(j)) + best.weightScale*s.columns.logWeight[j]; score > best.score {
				best.index, best.score = j, score
			}
		}
		return
	}
	children := [2]int32{index + 1, n.right}
	var bounds [2]float64
	for k, child := range children {
		bounds[k] = s.boundScore(child, best.x) + best.weightScale*s.maxLogWeight[child]
	}
	first := countTrue(bounds[1] > bounds[0])
	for _, k := range [2]int{first, 1 - first} {
		if bounds[k] > best.score {
			s.searchBest(children[k], best)
		}
	}
}

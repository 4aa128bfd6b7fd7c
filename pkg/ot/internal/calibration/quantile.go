package calibration

import (
	"math/rand/v2"
	"slices"
)

// A weightedValue is a number and its count of draws.
type weightedValue struct{ value, count float64 }

// minTieShare is just over half a bin, and no ratio of small whole numbers, at which round-off would decide.
const minTieShare = 0.5 + 1e-6

// computeBinMeans sorts the values, and returns the means of binCount bins of equal mass.
func computeBinMeans(values []weightedValue, binCount int) []float64 {
	slices.SortFunc(values, func(a, b weightedValue) int {
		if a.value < b.value {
			return -1
		}
		if a.value > b.value {
			return 1
		}
		return 0
	})
	total := 0.0
	for _, v := range values {
		total += v.count
	}
	means, bin, position := make([]float64, binCount), 0, 0.0
	for _, v := range values {
		end := position + v.count/total*float64(binCount)
		for ; bin < binCount-1 && end > float64(bin+1); bin++ {
			means[bin] += (float64(bin+1) - position) * v.value
			position = float64(bin + 1)
		}
		means[bin] += (end - position) * v.value
		position = end
	}
	// A tied value that fills most of a bin replaces its mean, so that a discrete law keeps its support.
	start, end := 0.0, 0.0
	for i, v := range values {
		end += v.count / total * float64(binCount)
		if i+1 < len(values) && values[i+1].value-v.value <= tieTolerance {
			continue
		}
		for k := int(start); k < binCount && float64(k) < end; k++ {
			if min(end, float64(k+1))-max(start, float64(k)) > minTieShare {
				means[k] = v.value
			}
		}
		start = end
	}
	for k := 1; k < binCount; k++ {
		means[k] = max(means[k], means[k-1]) // which only round-off can violate
	}
	return means
}

// A quantileCurve is a nondecreasing polyline in the plane of a source s and a target t, and so the
// support of an optimal plan on the line. Its knots pair the quantiles of two samples.
type quantileCurve struct {
	knots      [2][]float64
	potentials []float64 // φ at each knot, where dφ = 2(s − t)·ds
	cost       float64   // the mean of (s − t)² over the quantiles
}

// newQuantileCurve joins two lists of bin means. Beyond them it continues along the last segments,
// on a radial curve from the origin.
func newQuantileCurve(quantiles [2][]float64, isRadial bool) *quantileCurve {
	c, binCount := &quantileCurve{}, len(quantiles[0])
	for k := range binCount {
		displacement := quantiles[0][k] - quantiles[1][k]
		c.cost += displacement * displacement / float64(binCount)
	}
	for side := range c.knots {
		if isRadial {
			c.knots[side] = []float64{0}
		}
		c.knots[side] = append(c.knots[side], quantiles[side]...)
	}
	c.potentials = make([]float64, len(c.knots[0]))
	for k := 1; k < len(c.potentials); k++ {
		c.potentials[k] = c.integratePotential(k-1, [2]float64{c.knots[0][k], c.knots[1][k]})
	}
	return c
}

// integratePotential returns φ at a point that a straight part of the curve joins to a knot.
func (c *quantileCurve) integratePotential(knot int, point [2]float64) float64 {
	source, target := c.knots[0][knot], c.knots[1][knot]
	return c.potentials[knot] + (point[0]-source)*(point[0]-point[1]+source-target)
}

const (
	// maxTailSlope bounds the slope beyond the outer knots, and its inverse, where ties make a segment degenerate.
	maxTailSlope = 3
	// tieTolerance, in the units of a pool, is far above the round-off of a knot, and negligible in a cost.
	tieTolerance = 1e-8
)

// locateValue returns a point of the curve whose coordinate on one side is value, and φ there. Where a
// sample has ties there are several, and it returns a random knot, so that the other side keeps its law.
func (c *quantileCurve) locateValue(side int, value float64, tieBreaker *rand.PCG) (point [2]float64, potential float64) {
	own, other := c.knots[side], c.knots[1-side]
	next, _ := slices.BinarySearch(own, value-tieTolerance)
	tieCount := 0
	for next+tieCount < len(own) && own[next+tieCount] <= value+tieTolerance {
		tieCount++
	}
	knot, slope := max(next-1, 0), 0.0
	if tieCount > 0 {
		knot = next + int(tieBreaker.Uint64()%uint64(tieCount))
	} else if segment := min(max(next, 1), len(own)-1); segment == next {
		slope = (other[next] - other[knot]) / (own[next] - own[knot])
	} else {
		slope = (other[segment] - other[segment-1] + tieTolerance) / (own[segment] - own[segment-1] + tieTolerance)
		slope = min(max(slope, 1.0/maxTailSlope), maxTailSlope)
	}
	point[side] = value
	point[1-side] = other[knot] + slope*(value-own[knot])
	return point, c.integratePotential(knot, point)
}

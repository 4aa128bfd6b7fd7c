package calibration

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A shapeMap is the gradient of a convex function, and so an optimal map with known potentials.
// It acts monotonically on each of some features of a point: its coordinates along orthonormal
// axes, or its distance from the origin.
type shapeMap struct {
	featureCount int
	isRadial     bool
	axes         *mat.Dense // one in each row; nil for the standard basis
	curves       []*quantileCurve
}

// maxBinCount bounds the knots of a curve. 64 bins leave 0.3% of a normal law's variance unresolved.
const maxBinCount = 64

func (m shapeMap) getFeature(x []float64, k int) float64 {
	switch {
	case m.isRadial:
		return math.Sqrt(floats.Dot(x, x))
	case m.axes != nil:
		return floats.Dot(x, m.axes.RawRowView(k))
	}
	return x[k]
}

// fitCurves returns the map with the same features whose curves pair the quantiles of the block's two sides.
func (m shapeMap) fitCurves(p *pool, b block) shapeMap {
	binCount := int(min(maxBinCount, 2*math.Sqrt(min(b[0].CountDraws(), b[1].CountDraws()))))
	values := make([]weightedValue, max(len(b[0]), len(b[1])))
	m.curves = make([]*quantileCurve, m.featureCount)
	for k := range m.curves {
		var quantiles [2][]float64
		for side, draws := range b {
			for i, atom := range draws {
				values[i] = weightedValue{m.getFeature(p.getRow(atom.Index), k), atom.Count}
			}
			quantiles[side] = computeBinMeans(values[:len(draws)], binCount)
		}
		m.curves[k] = newQuantileCurve(quantiles, m.isRadial)
	}
	return m
}

func (m shapeMap) getCost() (cost float64) {
	for _, curve := range m.curves {
		cost += curve.cost
	}
	return cost
}

// evaluatePotentials takes a row of a pool. It returns the potentials at the source and at the target of
// the pair that the point belongs to, and sets partner, unless that is nil, to the pair's other point.
// Where there are several such pairs, copyIndex selects one.
func (m shapeMap) evaluatePotentials(p *pool, index, copyIndex int, partner []float64) (potentials [2]float64) {
	side, x := p.getSide(index), p.getRow(index)
	tieBreaker := rand.NewPCG(uint64(index), uint64(copyIndex))
	copy(partner, x)
	for k, curve := range m.curves {
		point, potential := curve.locateValue(side, m.getFeature(x, k), tieBreaker)
		displacement := point[1-side] - point[side]
		potentials[0] += potential
		potentials[1] += displacement*displacement - potential
		switch {
		case partner == nil:
		case m.isRadial:
			floats.Scale(max(point[1-side], 0)/max(point[side], tieTolerance), partner)
		case m.axes != nil:
			floats.AddScaled(partner, displacement, m.axes.RawRowView(k))
		default:
			partner[k] += displacement
		}
	}
	return potentials
}

package geometry

import (
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	// typicalReach is the size of an exponent's terms where the mass is, over the bound from the boxes.
	typicalReach = 0.25
	// maxSingleSquare is the largest squared distance over ε that float32 holds with a margin.
	maxSingleSquare = 1e30
)

// choosePrecision returns the fastest mode that has the accuracy for a block, and its round-off.
func (l *sparseLayout) choosePrecision(s *selection, index int32) (single bool, form kernel.Form, roundoff float64) {
	if l.isMinimum() {
		return false, kernel.Distance, 0
	}
	rate := math.Log2E / l.eps
	centre, _ := l.rowBoxes.getBox(index)
	distance := ComputeSquaredDistance(centre, l.columns.At(s.reference))
	// The potential itself is rounded, and so is each excess.
	common := doubleRoundoff * rate * (math.Abs(l.g[s.reference]) + min(distance, math.Sqrt(distance*s.maxSquare)))
	roundings := rate*s.reach*typicalReach + sumOperations
	switch {
	case singleRoundoff*roundings+common <= l.accuracy && s.maxSquare < maxSingleSquare*l.eps && l.isSingleValueAccurate(l.eps):
		return true, kernel.Product, singleRoundoff*roundings + common
	case s.reach*typicalReach <= distance || productMargin*doubleRoundoff*roundings <= l.accuracy:
		return false, kernel.Product, doubleRoundoff*roundings + common
	}
	return false, kernel.Distance, doubleRoundoff*sumOperations + common
}

// loadBlock copies the selected columns into a block's tile, in the frame of the reference.
func loadBlock[T kernel.Float](b *block[T], l *sparseLayout, s *selection, index int32, form kernel.Form) *block[T] {
	d, n, origin := l.columns.D, l.rows.nodes[index], l.columns.At(s.reference)
	b.rate, b.firstRow, b.endRow = math.Log2E/l.eps, int(n.first), int(n.end)
	b.frame = frame{rowOrigin: origin, columnOrigin: origin, potential: l.g[s.reference], unit: 1, magnitude: s.reach + s.maxSquare}
	if form == kernel.Product {
		b.rowOrigin, _ = l.rowBoxes.getBox(index)
		b.unit, b.magnitude = math.Sqrt(l.eps), s.reach
	}
	if !l.unweighted {
		b.logWeight = l.columns.logWeight[s.reference]
	}
	b.columnIndex, b.columnCount = s.index, len(s.index)
	padded := roundUp(len(s.index), kernel.Panel)
	b.tile.Y, b.tile.Column = resizeBuffer(b.tile.Y, padded*d), resizeBuffer(b.tile.Column, padded)
	clear(b.tile.Y[(padded-kernel.Panel)*d:])
	for position := len(s.index); position < padded; position++ {
		b.tile.Column[position] = kernel.LogZero
	}
	for first := 0; first < len(s.index); first += kernel.Panel {
		b.gatherPanel(first, l.pass, form)
	}
	b.resetTile(form)
	return b
}

// gatherPanel loads the columns from a position on. In the Product form a column's term is its score
// at the block's centre minus the reference's, summed in float64 so that only the result is rounded.
func (b *block[T]) gatherPanel(first int, p pass, form kernel.Form) {
	d, index := b.columns.D, b.columnIndex[first:min(first+kernel.Panel, b.columnCount)]
	var excess [kernel.Panel]float64
	for k, origin := range b.columnOrigin {
		gatherAxis((*[kernel.Panel]T)(b.tile.Y[first*d+k*kernel.Panel:]), &excess, b.columns.X[k:], index, d, origin, 2*(b.rowOrigin[k]-origin), 1/b.unit)
	}
	if form == kernel.Distance {
		clear(excess[:])
	}
	weighting := float64(countTrue(!p.unweighted))
	column, logWeight, rate, potential, originLogWeight := (*[kernel.Panel]T)(b.tile.Column[first:]), b.columns.logWeight, b.rate, b.potential, b.logWeight
	for position, j := range index {
		position &= kernel.Panel - 1
		column[position] = T(rate*(p.g[j]-potential+excess[position]) + (weighting*logWeight[j] - originLogWeight))
	}
}

//go:noinline
func gatherAxis[T kernel.Float](dst *[kernel.Panel]T, excess *[kernel.Panel]float64, x []float64, index []int32, stride int, origin, offset, scale float64) {
	for position, j := range index {
		position &= kernel.Panel - 1
		gap := x[int(j)*stride] - origin
		dst[position] = T(gap * scale)
		excess[position] += gap * (offset - gap)
	}
}

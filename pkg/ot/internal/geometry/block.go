package geometry

import (
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// A pass is the arguments of one visit to the pairs of a [Cloud].
type pass struct {
	eps        float64 // for an unweighted pass, only the unit of the exponents
	accuracy   float64 // that rounding must reach
	truncation float64 // the fraction of a row's mass that may be skipped
	// A rough pass only prepares a start. It trusts a stored pattern beyond what the bounds prove.
	isRough bool
	isSweep bool      // it sums the columns, and is repeated with similar potentials
	g       []float64 // the columns' potential
	// An unweighted pass leaves the weights out of the exponents. It needs the pairs with
	// f_i + g_j > c_ij or, if f is nil, each row's minimum in float64.
	unweighted bool
	f          []float64
}

func (p pass) isMinimum() bool { return p.unweighted && p.f == nil }

// A layout divides the pairs of a pass into blocks, and the blocks into tasks.
type layout interface {
	getTaskCount() int
	// visitBlocks loads each block of a task in turn, in the order of the rows.
	visitBlocks(worker, task int, visit func(loadedBlock))
	// getErrorBound returns the marginal error from rounding and truncation, once all tasks have run.
	getErrorBound() float64
}

// A loadedBlock is a [block] of either precision.
type loadedBlock interface {
	computeSoftmin(f []float64)
	computeMinimum(f []float64)
	sweepRows(f []float64, sums *columnSums)
	appendColumnMasses(masses []float64) []float64
	appendSample(edges []Edge, f []float64, perRow int, seed uint64) []Edge
	appendViolations(edges []Edge, f, g []float64) []Edge
	computeMoments(f []float64, result *moments)
}

// A frame is the origin from which a block's exponents are computed. The zero origins serve a
// dense pass. A local frame, with the rows' centre and the column that it is sent to, keeps the
// exponents' terms small however small ε is.
type frame struct {
	rowOrigin, columnOrigin []float64 // nil for zero
	potential, logWeight    float64   // of the column at the origin
	unit                    float64   // the length in which the tile's Y is measured
	magnitude               float64   // bounds the terms of a local frame's exponents
}

// A block is a run of rows against some columns, laid out for the tile kernels. Exponents are to
// base 2: a cost or a potential enters them multiplied by rate.
type block[T kernel.Float] struct {
	*Cloud
	frame
	tiler            *kernel.Tiler[T]
	tile             kernel.Tile[T]
	rate             float64
	firstRow, endRow int
	columnIndex      []int32 // of the tile's columns, increasing; nil for all
	columnCount      int

	masks       []uint64
	zero        []T
	uniform     []T
	uniformSeed uint64
	vectors     []T
}

func newBlock[T kernel.Float](c *Cloud, tiler *kernel.Tiler[T]) *block[T] {
	return &block[T]{Cloud: c, tiler: tiler, tile: kernel.Tile[T]{D: c.rows.D, X: make([]T, kernel.Rows*c.rows.D)}}
}

func isSingle[T kernel.Float]() bool {
	_, single := any(T(0)).(float32)
	return single
}

// getExponentLimits returns the kernel's largest exponent, and the largest row sum that leaves
// enough of that range below it.
func getExponentLimits[T kernel.Float]() (maxExponent, maxSum float64) {
	if isSingle[T]() {
		return kernel.MaxExponent32, 0x1p30
	}
	return kernel.MaxExponent64, 0x1p300
}

// resetTile prepares the tile for its columns, with no rows left to flush.
func (b *block[T]) resetTile(form kernel.Form) {
	t := &b.tile
	t.Form, t.Scale, t.Weight = form, T(-b.rate), [kernel.Rows]T{}
	t.Sums, t.Buffer = resizeBuffer(t.Sums, len(t.Column)), resizeBuffer(t.Buffer, kernel.Rows*len(t.Column))
	clear(t.Sums)
	clear(t.Buffer) // an infinity left in it would survive a weight of zero
}

// getColumn returns the column at a position of the tile.
func (b *block[T]) getColumn(position int) int {
	if b.columnIndex == nil {
		return position
	}
	return int(b.columnIndex[position])
}

// getRowOffset returns the potential at which row i adds nothing to its exponents.
func (b *block[T]) getRowOffset(i int) float64 {
	switch {
	case b.tile.Form == kernel.Distance:
		return -b.potential
	case b.columnOrigin == nil:
		return b.rows.square[i]
	}
	return ComputeSquaredDistance(b.rows.At(i), b.columnOrigin) - b.potential
}

// getRowPotential returns the potential of row i that adds the given shift to its exponents.
func (b *block[T]) getRowPotential(i int, shift float64) float64 {
	return (shift-b.logWeight)/b.rate + b.getRowOffset(i)
}

// visitTiles loads the block's rows into the tile, kernel.Rows at a time. Where they run out the last one is repeated.
func (b *block[T]) visitTiles(visit func(first, count int)) {
	scale, origin := 1.0, b.rowOrigin
	if b.tile.Form == kernel.Product {
		scale = 2 * b.rate * b.unit
	}
	for first := b.firstRow; first < b.endRow && (b.columnIndex != nil || b.Err() == nil); first += kernel.Rows {
		count := min(kernel.Rows, b.endRow-first)
		for r := range kernel.Rows {
			for k, v := range b.rows.At(first + min(r, count-1)) {
				if origin != nil {
					v -= origin[k]
				}
				b.tile.X[k*kernel.Rows+r] = T(v * scale)
			}
		}
		visit(first, count)
	}
}

func (b *block[T]) setShifts(first, count int, f []float64) {
	for r := range kernel.Rows {
		i := first + min(r, count-1)
		b.tile.Shift[r] = T((f[i]-b.getRowOffset(i))*b.rate + b.logWeight)
	}
}

// computeExponentials fills the tile's buffer with its rows, each scaled so that its sum is far from
// both ends of the kernel's range, and returns the sums. The scale comes from the guess f
// if that suffices, and else from the row's largest entry.
func (b *block[T]) computeExponentials(first, count int, f []float64) [kernel.Rows]float64 {
	t, panels := &b.tile, b.tile.GetRange()
	b.setShifts(first, count, f)
	sums := b.tiler.Exp(t, panels)
	t.Weight = [kernel.Rows]T{}
	if areInRange[T](sums[:]...) {
		return sums
	}
	t.Shift = [kernel.Rows]T{}
	largest := b.tiler.Scores(t, panels)
	for r, v := range largest {
		t.Shift[r] = -v
	}
	sums = b.tiler.Exp(t, panels)
	if areInRange[T](sums[:]...) {
		return sums
	}
	// The exponents are so large that the order of their additions matters.
	t.Shift, sums = [kernel.Rows]T{}, [kernel.Rows]float64{}
	b.tiler.Scores(t, panels)
	maxExponent, _ := getExponentLimits[T]()
	for k, v := range t.Buffer {
		r := k / kernel.Panel % kernel.Rows
		e := math.Exp2(max(float64(v-largest[r]), -maxExponent))
		t.Buffer[k], sums[r], t.Shift[r] = T(e), sums[r]+e, -largest[r]
	}
	return sums
}

func areInRange[T kernel.Float](sums ...float64) bool {
	_, maxSum := getExponentLimits[T]()
	for _, s := range sums {
		if !(s < maxSum && s*maxSum > 1) {
			return false
		}
	}
	return true
}

// updateRowPotentials sets f for the tile's rows, and returns the sums of its buffer.
func (b *block[T]) updateRowPotentials(first, count int, f []float64) [kernel.Rows]float64 {
	sums := b.computeExponentials(first, count, f)
	for r := range count {
		f[first+r] = b.getRowPotential(first+r, float64(b.tile.Shift[r])-math.Log(sums[r])*math.Log2E)
	}
	return sums
}

func (b *block[T]) computeSoftmin(f []float64) {
	b.visitTiles(func(first, count int) { b.updateRowPotentials(first, count, f) })
}

// computeMinimum sets f_i = min_j c_ij − g_j.
func (b *block[T]) computeMinimum(f []float64) {
	b.visitTiles(func(first, count int) {
		b.tile.Shift = [kernel.Rows]T{}
		scores := b.tiler.Scores(&b.tile, b.tile.GetRange())
		for r := range count {
			f[first+r] = b.getRowPotential(first+r, -float64(scores[r]))
		}
	})
}

const (
	sumGain = 0x1p30 // keeps the column sums clear of subnormal numbers
	// underflowBits is how far a column's sum must be above what the clamped exponentials add to it.
	underflowBits = 20
)

// sweepRows sets f for the block's rows, and adds their part of the plan's second marginal to sums, if any.
func (b *block[T]) sweepRows(f []float64, sums *columnSums) {
	totalWeight := 0.0
	b.visitTiles(func(first, count int) {
		rowSums := b.updateRowPotentials(first, count, f)
		for r := range count {
			weight := b.rows.Weights[first+r] / rowSums[r]
			b.tile.Weight[r] = T(sumGain * weight)
			totalWeight += weight
		}
	})
	b.tiler.Flush(&b.tile, b.tile.GetRange())
	if sums == nil {
		return
	}
	b.addColumnSums(sums)
	maxExponent, _ := getExponentLimits[T]()
	sums.underflowLevel += math.Ldexp(totalWeight, underflowBits-int(maxExponent))
}

func (b *block[T]) addColumnSums(sums *columnSums) {
	values := b.tile.Sums[:b.columnCount]
	if b.columnIndex == nil {
		for j, v := range values {
			sums.values[j] += float64(v) / sumGain
		}
		for page := range sums.isTouched {
			sums.isTouched[page] = true
		}
		return
	}
	for position, j := range b.columnIndex {
		sums.values[j] += float64(values[position]) / sumGain
		sums.isTouched[uint32(j)/pageSize] = true
	}
}

// appendColumnMasses appends what the last sweep sent to each of the block's columns.
func (b *block[T]) appendColumnMasses(masses []float64) []float64 {
	for _, v := range b.tile.Sums[:b.columnCount] {
		masses = append(masses, float64(v)/sumGain)
	}
	return masses
}

// getBufferIndex returns where a tile's buffer holds row r and the column at a position.
func getBufferIndex(r, position int) int {
	return (position/kernel.Panel*kernel.Rows+r)*kernel.Panel + position%kernel.Panel
}

// getPanelIndex returns where the first of count coordinates of a column is stored in a tile's Y.
func getPanelIndex(position, count int) int {
	return int(uint(position)/kernel.Panel*kernel.Panel)*count + int(uint(position)%kernel.Panel)
}

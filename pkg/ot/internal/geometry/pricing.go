package geometry

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	// screeningAccuracy is the rounding of the screen, in squared spacings of the points. A wider
	// margin would let too many pairs through.
	screeningAccuracy   = 1e-2
	maxViolationsPerRow = 8
)

// GetCost implements [Pricer].
func (c *Cloud) GetCost(i, j int) float64 {
	return ComputeSquaredDistance(c.rows.At(i), c.columns.At(j))
}

// FindViolations implements [Pricer]. The tree's bounds and the tiles only screen the pairs, each with a margin for its rounding.
func (c *Cloud) FindViolations(f, g []float64) []Edge {
	typical, _ := c.GetScale()
	spacing := math.Pow(float64(c.columns.Len()), -2/float64(c.rows.D))
	l, _ := c.loadLayout(pass{eps: typical*spacing + 1e-300, accuracy: screeningAccuracy, g: g, unweighted: true, f: f}, 1)
	return c.collectEdges(l, 0, func(b loadedBlock, edges []Edge) []Edge { return b.appendViolations(edges, f, g) })
}

// getScreeningShift returns the shift of row i, raised by a bound on the rounding of its exponents.
func (b *block[T]) getScreeningShift(i int, potential float64) T {
	shift := potential - b.getRowOffset(i)
	magnitude := math.Abs(potential) + 2*b.rows.square[i] // a dense layout raises the columns by their own part
	if b.columnIndex != nil {
		magnitude = 2 * (math.Abs(shift) + b.magnitude)
	}
	return T((shift + getRelativeRoundoff[T](b.rows.D)*magnitude) * b.rate)
}

func (b *block[T]) appendViolations(edges []Edge, f, g []float64) []Edge {
	b.zero = resizeBuffer(b.zero, len(b.tile.Column))
	b.visitTiles(func(first, count int) {
		for r := range kernel.Rows {
			i := first + min(r, count-1)
			b.tile.Shift[r] = b.getScreeningShift(i, f[i])
		}
		b.tiler.Scores(&b.tile, b.tile.GetRange())
		b.markAbove(b.zero, new([kernel.Rows]int), new([kernel.Rows]T))
		for i := first; i < first+count; i++ {
			start := len(edges)
			b.visitMarked(i-first, func(position int) {
				j := b.getColumn(position)
				if excess, violated := computeExcess(f[i], g[j], b.GetCost(i, j), 0); violated {
					edges = append(edges, Edge{int32(i), int32(j), excess})
				}
			})
			slices.SortFunc(edges[start:], func(a, b Edge) int { return cmp.Compare(b.Weight, a.Weight) })
			edges = edges[:min(len(edges), start+maxViolationsPerRow)]
		}
	})
	return edges
}

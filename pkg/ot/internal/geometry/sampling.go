package geometry

import (
	"math/bits"
	"math/rand/v2"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	samplingAccuracy = 1e-2 // the sample's own noise is larger
	// A sample skips no more than the sweeps do, and unless they are rough no more than this of a row's mass.
	maxSamplingTruncation = 1e-5
	completeThreshold     = 0x1p-64    // for a row that is no longer than its sample
	maxUniformOffset      = 1024       // the rows' distinct offsets into the list of uniform numbers
	fibonacciHash         = 2654435761 // 2³² over the golden ratio (Knuth)
)

// SampleRows implements [Sampler].
func (c *Cloud) SampleRows(eps float64, f, g []float64, perRow int, seed uint64) []Edge {
	p := pass{eps: eps, accuracy: samplingAccuracy, truncation: maxSamplingTruncation, g: g}
	if c.isRoughAccuracy(c.sweepAccuracy) {
		p.truncation, p.isRough = c.sweepAccuracy/truncationRatio, true
	} else if c.sweepAccuracy > 0 {
		p.truncation = min(p.truncation, c.sweepAccuracy)
	}
	l, _ := c.loadLayout(p, 1)
	return c.collectEdges(l, min(perRow+2, c.columns.Len()), func(b loadedBlock, edges []Edge) []Edge {
		return b.appendSample(edges, f, perRow, seed)
	})
}

// getUniform returns at least count numbers in (0, 1). A longer list for the same seed starts with the shorter one.
func (b *block[T]) getUniform(count int, seed uint64) []T {
	if seed != b.uniformSeed || len(b.uniform) < count {
		b.uniform, b.uniformSeed = resizeBuffer(b.uniform, max(count, len(b.uniform))), seed
		rng := rand.NewPCG(seed, 1)
		for k := range b.uniform {
			b.uniform[k] = (T(rng.Uint64()>>48) + 0.5) / (1 << 16)
		}
	}
	return b.uniform
}

// markAbove sets the masks of the entries with Buffer[r][j] > levels[r]·noise[offsets[r]+j].
func (b *block[T]) markAbove(noise []T, offsets *[kernel.Rows]int, levels *[kernel.Rows]T) {
	b.masks = resizeBuffer(b.masks, len(b.tile.Column)/kernel.Panel*kernel.Rows)
	b.tiler.Above(b.masks, b.tile.Buffer, noise, offsets, levels)
}

// visitMarked calls visit with the positions that are marked in row r.
func (b *block[T]) visitMarked(r int, visit func(position int)) {
	for k := r; k < len(b.masks); k += kernel.Rows {
		for mask := b.masks[k]; mask != 0; mask &= mask - 1 {
			if position := k/kernel.Rows*kernel.Panel + bits.TrailingZeros64(mask); position < b.columnCount {
				visit(position)
			}
		}
	}
}

// appendSample keeps an entry if it exceeds its row's threshold times a uniform number. All rows
// read those numbers from one list, each at its own offset.
func (b *block[T]) appendSample(edges []Edge, f []float64, perRow int, seed uint64) []Edge {
	offsetCount := min(maxUniformOffset, 4*b.rows.Len())
	uniform := b.getUniform(len(b.tile.Column)+offsetCount, seed)
	b.visitTiles(func(first, count int) {
		sums := b.computeExponentials(first, count, f)
		var offsets [kernel.Rows]int
		var thresholds [kernel.Rows]float64
		var levels [kernel.Rows]T
		for r := range thresholds {
			offsets[r], thresholds[r] = int(uint32(first+r)*fibonacciHash>>8)%offsetCount, 1/float64(perRow)
			if b.columnCount <= perRow {
				thresholds[r] = completeThreshold
			}
		}
		for needsMore := true; needsMore; {
			for r := range levels {
				levels[r] = T(thresholds[r] * sums[r])
			}
			b.markAbove(uniform, &offsets, &levels)
			var keptCounts [kernel.Rows]int
			for k, mask := range b.masks {
				keptCounts[k%kernel.Rows] += bits.OnesCount64(mask)
			}
			needsMore = false
			for r := range count {
				var lowered bool
				thresholds[r], lowered = lowerThreshold(thresholds[r], keptCounts[r], perRow)
				needsMore = needsMore || lowered
			}
		}
		for r := range count {
			scale := b.rows.Weights[first+r] / sums[r]
			b.visitMarked(r, func(position int) {
				weight := scale * float64(max(b.tile.Buffer[getBufferIndex(r, position)], levels[r]))
				edges = append(edges, Edge{int32(first + r), int32(b.getColumn(position)), weight})
			})
		}
	})
	return edges
}

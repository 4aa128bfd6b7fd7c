package geometry

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// minAggregatedShare is the fraction of its groups' masses below which an edge is left out.
	minAggregatedShare = 1e-3
	// maxStiffness bounds the factor by which an edge is scaled down. Over-correction by more than 2 is unstable.
	maxStiffness = 2
)

// aggregateBlock sums what a block sent to each leaf of the columns.
func (l *sparseLayout) aggregateBlock(position int, columns []int32, masses []float64) {
	edges, minMass := l.aggregates[position][:0], minAggregatedShare*l.rowBoxes.mass[l.blocks[position]]
	for first := 0; first < len(columns); {
		leaf := l.bounds.leafOf[columns[first]]
		end, leafEnd, mass := first, l.columns.nodes[l.bounds.leaves[leaf]].end, 0.0
		for ; end < len(columns) && columns[end] < leafEnd; end++ {
			mass += masses[end]
		}
		if mass >= min(minMass, minAggregatedShare*l.bounds.mass[l.bounds.leaves[leaf]]) {
			edges = append(edges, Edge{int32(position), leaf, mass})
		}
		first = end
	}
	l.aggregates[position] = edges
}

// GetAggregatedPlan implements [Aggregator]. Grouping lengthens the plan's moves by the groups' own
// extents, which overstates the Hessian of a smooth change. Each edge is scaled down by that ratio.
func (c *Cloud) GetAggregatedPlan() *AggregatedPlan {
	if c.name != BlockSparseName || c.sparse.unweighted {
		return nil
	}
	l := c.sparse
	getVariance := func(b *boxes, index int32) float64 {
		_, halfWidth := b.getBox(index)
		return floats.Dot(halfWidth, halfWidth) / 3 // that of a uniform box
	}
	edges, kernelVariance := slices.Concat(l.aggregates...), float64(c.rows.D)*l.eps/2
	for k, e := range edges {
		variance := getVariance(l.rowBoxes, l.blocks[e.Row]) + getVariance(l.bounds.boxes, l.bounds.leaves[e.Column])
		edges[k].Weight /= min(1+variance/kernelVariance, maxStiffness)
	}
	return &AggregatedPlan{edges, len(l.blocks), len(l.bounds.leaves), l.bounds.leafOf}
}

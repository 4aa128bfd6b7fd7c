package sinkhorn

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

const (
	maxWeightRatio = 3   // of a row over a column, above which the pair is sampled from the column
	maxLogExcess   = 600 // of a column's marginal over its weight; exp overflows at 709
)

// SamplePlan returns a sparse, unbiased sample of the plan with f = softmin(g), where back is the
// transposed soft minimum of f. A pair of very unequal weights is sampled from its lighter end.
func SamplePlan(geo geometry.Sampler, eps float64, f, g, back []float64, perRow int, seed uint64) []geometry.Edge {
	edges := geo.SampleRows(eps, f, g, perRow, seed)
	a, b := geo.GetWeights()
	if slices.Max(a) <= maxWeightRatio*slices.Min(b) {
		return edges
	}
	edges = slices.DeleteFunc(edges, func(e geometry.Edge) bool { return a[e.Row] > maxWeightRatio*b[e.Column] })
	for _, e := range geo.Transpose().(geometry.Sampler).SampleRows(eps, back, f, perRow, seed) {
		if i, j := e.Column, e.Row; a[i] > maxWeightRatio*b[j] {
			edges = append(edges, geometry.Edge{Row: i, Column: j, Weight: e.Weight * math.Exp(min((g[j]-back[j])/eps, maxLogExcess))})
		}
	}
	return edges
}

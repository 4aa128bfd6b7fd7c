package sinkhorn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/laplacian"
)

const (
	aggregationRadius      = 8    // of the trust region, in units of ε
	aggregationTolerance   = 0.02 // of the linear solve, which Anderson mixing needs to be nearly linear
	aggregationGround      = 1e-6 // relative to a group's mass: above the noise of float32 sums
	maxAggregationFailures = 3    // rejected steps at one ε, after which it is switched off
)

// An aggregation adds to Sinkhorn's step a Newton step that is constant on groups of nearby points,
// as in aggregation multigrid (Braess 1995). A block-sparse sweep gives its Hessian for free.
type aggregation struct {
	plan         *geometry.AggregatedPlan
	system       *laplacian.System // nil when out of date
	degree       []float64         // of the groups of columns
	length       float64           // of the last correction, in units of ε
	failureCount int
}

// prepareSystem builds the system from the last sweep if it is out of date, and reports whether there is one.
func (a *aggregation) prepareSystem(s *solver) bool {
	aggregator, ok := s.geo.(geometry.Aggregator)
	if a.system != nil || !ok || s.IsSelf || !s.isEnabled(Aggregation) || a.failureCount >= maxAggregationFailures {
		return a.system != nil
	}
	a.plan = aggregator.GetAggregatedPlan()
	if a.plan == nil {
		return false
	}
	rowCount := a.plan.RowGroupCount
	ground := a.restrictGradient(s.current.gradient)
	for node, gradient := range ground {
		ground[node] = math.Abs(gradient)/aggregationRadius + minConductance
	}
	for j, group := range a.plan.ColumnGroup {
		ground[rowCount+int(group)] += aggregationGround * s.b[j]
	}
	a.degree = slices.Clone(ground[rowCount:])
	edges := make([]laplacian.Edge, len(a.plan.Edges))
	for k, e := range a.plan.Edges {
		edges[k] = laplacian.Edge{U: e.Row, V: int32(rowCount) + e.Column, Weight: e.Weight}
		a.degree[e.Column] += e.Weight
	}
	a.system = laplacian.New(edges, ground, rowCount, true)
	s.mixer.resetHistory()
	return true
}

// restrictGradient returns the gradient summed over each group, with zeros for the groups of rows.
func (a *aggregation) restrictGradient(gradient []float64) []float64 {
	sums := make([]float64, a.plan.RowGroupCount+a.plan.ColumnGroupCount)
	for j, group := range a.plan.ColumnGroup {
		sums[a.plan.RowGroupCount+int(group)] += gradient[j]
	}
	return sums
}

// computeDirection returns Sinkhorn's step, plus for each group of columns the mean change of its rows.
func (a *aggregation) computeDirection(s *solver) []float64 {
	x := a.system.Solve(a.restrictGradient(s.current.gradient), aggregationTolerance)
	correction := make([]float64, a.plan.ColumnGroupCount)
	for _, e := range a.plan.Edges {
		correction[e.Column] += x[e.Row] * e.Weight / a.degree[e.Column]
	}
	a.length = slices.Max(correction) - slices.Min(correction)
	direction := s.next.step
	for j, group := range a.plan.ColumnGroup {
		direction[j] = s.eps * correction[group]
	}
	floats.AddConst(-estimateMedian(direction, s.b), direction)
	floats.Add(direction, s.current.step)
	return direction
}

// recordStep discards the system after a step that was rejected or long.
func (a *aggregation) recordStep(backtrackCount int) {
	if a.system != nil && backtrackCount > 0 {
		a.failureCount++
	}
	if backtrackCount > 0 || a.length > maxHessianStep {
		a.system = nil
	}
}

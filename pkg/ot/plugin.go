package ot

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/exact"
	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

const (
	// exactTolerance is the relative error of the plug-in above which it is solved again on the given coordinates.
	exactTolerance = 1e-10
	// maxExactError is the relative error above which the plug-in has no value.
	maxExactError = 1e-6
)

// A massTable is the exact masses of both sides.
type massTable struct {
	total    float64
	byCaller [2][]exact.Mass // of the caller's points
	bySpace  [2][]exact.Mass // of the distinct ones
	roundoff float64         // the fraction of the total that rounding may have moved
}

// newMassTable converts the weights as they were given, since normalizing them would round them.
func (p *problem) newMassTable() (t massTable) {
	weights := [2][]float64{p.sides[0].measure.getGivenMasses(), p.sides[1].measure.getGivenMasses()}
	scale := exact.NewMassScale(weights, [2]int{len(p.sides[0].index), len(p.sides[1].index)})
	t.total = scale.GetTotal().ToFloat()
	for k, s := range p.sides {
		masses, roundoff := scale.ConvertWeights(k, weights[k], len(s.index), func(i int) bool { return s.index[i] >= 0 })
		t.byCaller[k], t.bySpace[k], t.roundoff = masses, make([]exact.Mass, len(s.getMasses())), t.roundoff+roundoff
		for i, position := range s.index {
			if position >= 0 {
				t.bySpace[k][position] = t.bySpace[k][position].Add(masses[i])
			}
		}
	}
	return t
}

func (t massTable) newProblem(geo geometry.Explicit, transposed bool) exact.Problem {
	if transposed {
		return exact.Problem{Geometry: geo, Supply: t.bySpace[1], Demand: t.bySpace[0]}
	}
	return exact.Problem{Geometry: geo, Supply: t.bySpace[0], Demand: t.bySpace[1]}
}

// solvePlugin computes exact transport.
func (p *problem) solvePlugin(r *Result, terms []Term) error {
	key := terms[0].getKey()
	p.progress.beginStage(key.getShare())
	geo, transposed := p.newGeometry(key)
	masses := p.newMassTable()
	transport := masses.newProblem(geo, transposed)
	grid, isGrid := p.sides[0].space.(gridSpace)
	isIdentical := slices.Equal(transport.Supply, transport.Demand) && p.areIdentical()
	isSorted := min(len(transport.Supply), len(transport.Demand)) == 1 || p.sides[0].getDimension() == 1 && (!isGrid || !grid.Periodic)
	var s exact.Solution
	switch {
	case isIdentical:
		s = exact.Solution{Plan: transport.BuildNorthwestCornerPlan(), F: make([]float64, len(transport.Supply)), G: make([]float64, len(transport.Demand))}
	case isSorted:
		s = transport.SolveSorted()
	default:
		s = transport.Solve(p.newObserver("plug-in", 0), p.progress.getStageCallback())
	}
	if err := p.env.Err(); err != nil {
		return err
	}
	if transposed {
		transposeSolution(&s)
	}
	value := p.computePlanCost(s.Plan, masses.total)
	estimate := s.TieError
	if !isSorted { // otherwise the plan does not depend on the rounded coordinates
		estimate += p.estimateCentringError(value)
	}
	if estimate > exactTolerance*value && value > 0 && !isGrid {
		s = p.solveOnGivenCoordinates(masses, s)
		value, estimate = p.computePlanCost(s.Plan, masses.total), s.TieError
	}
	if err := p.env.Err(); err != nil {
		return err
	}
	if _, largest := geo.GetScale(); !isIdentical {
		estimate = min(estimate, value) + masses.roundoff*largest + geometry.GetDualRoundoff(0, 0, value)
	}
	if estimate > maxExactError*value && estimate > minWeight {
		if value > estimate {
			return newInputError("float64 gives the plug-in only as %.3g ± %.1g; remove far outliers, or weights below 10⁻³⁰ of the total", value, estimate)
		}
		r.BelowResolution, estimate, value = true, value+estimate, 0
	}
	solved := &term{termKey: key, Solution: sinkhorn.Solution{F: s.F, G: s.G, Iterations: s.Iterations}, geometryName: geo.GetName()}
	solved.plan = make([]geometry.Edge, len(s.Plan))
	for k, flow := range s.Plan {
		solved.plan[k] = geometry.Edge{Row: flow.Row, Column: flow.Column, Weight: flow.Mass.ToFloat() / masses.total}
	}
	r.terms = []weightedTerm{{1, solved}}
	r.assembleFields(p)
	r.Value, r.ErrorEstimate, r.Plan = value, estimate, p.splitPlan(s.Plan, masses)
	return nil
}

func transposeSolution(s *exact.Solution) {
	s.F, s.G = s.G, s.F
	for k, flow := range s.Plan {
		s.Plan[k].Row, s.Plan[k].Column = flow.Column, flow.Row
	}
}

// computePlanCost uses a cloud's given coordinates, since centring rounds them.
func (p *problem) computePlanCost(plan []exact.Flow, total float64) float64 {
	var getCost func(i, j int) float64
	if _, isCloud := p.sides[0].measure.(Cloud); isCloud {
		x, y := p.sides[0].listGivenPoints(), p.sides[1].listGivenPoints()
		getCost = func(i, j int) float64 { return geometry.ComputeSquaredDistance(x[i], y[j]) }
	} else {
		getCost = p.sides[0].newGeometry(p.env, p.sides[1].space).GetCost
	}
	terms := make([]float64, len(plan))
	for k, flow := range plan {
		terms[k] = flow.Mass.ToFloat() / total * getCost(int(flow.Row), int(flow.Column))
	}
	return floats.SumCompensated(terms)
}

// solveOnGivenCoordinates corrects a solution whose value is small against the rounding of the
// centred coordinates or of its duals. It returns the duals of the centred geometry.
func (p *problem) solveOnGivenCoordinates(masses massTable, start exact.Solution) exact.Solution {
	var points [2]*geometry.Points
	for k, s := range p.sides {
		points[k] = s.space.(cloudSpace).WithCoordinates(s.listGivenPoints())
	}
	s := masses.newProblem(geometry.NewCloud(p.env, points[0], points[1]), false).SolveNear(start.Plan)
	if p.env.Err() != nil {
		return start
	}
	first, constant := p.sides[0].getOffset(p.sides[1].space)
	second, _ := p.sides[1].getOffset(p.sides[0].space)
	floats.Sub(s.F, first)
	floats.AddConst(-constant, s.F)
	floats.Sub(s.G, second)
	s.Iterations += start.Iterations
	return s
}

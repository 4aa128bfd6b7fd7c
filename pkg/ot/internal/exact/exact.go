// Package exact solves optimal transport with no entropy. An entropic plan suggests a few
// candidate pairs for each point. The problem on those is solved exactly, its duals are checked
// against all pairs, and the violated ones join the candidates, until none is left.
package exact

import (
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

// A Flow is the mass that a plan moves from a row to a column.
type Flow struct {
	Row, Column int32
	Mass        Mass
}

// A Problem is positive masses of equal total on the rows and the columns of a geometry.
// A solution is undefined if the geometry's context is done.
type Problem struct {
	Geometry       geometry.Explicit
	Supply, Demand []Mass
}

// A Solution is an optimal plan, and duals with f_i + g_j ≤ c_ij and equality on the plan.
type Solution struct {
	Plan       []Flow // ordered by row
	F, G       []float64
	Iterations int // passes over the pairs
	// TieError estimates by how much the plan's cost may exceed the optimum, through ties that the
	// round-off of the duals hides.
	TieError float64
}

// The entropic start, tuned on the benchmark's problems. An entropy is that of a row of its plan.
const (
	candidatesPerRow                   = 16
	matchingEntropy, matchingTolerance = 2.2, 0.02
	// Unless the plan is a matching, light flows limit long paths, and a better start pays.
	unevenEntropy, unevenTolerance = 1.4, 0.002
	// In a problem of at most maxSmallNodes no path is long.
	maxSmallNodes, smallTolerance = 256, 0.08
	maxStartIterations            = 2000
	// startShare is the share of the time that the entropic start takes.
	startShare = 0.6
)

func (p Problem) isMatching() bool {
	differs := func(m Mass) bool { return m != p.Supply[0] }
	return !slices.ContainsFunc(p.Supply, differs) && !slices.ContainsFunc(p.Demand, differs)
}

// Solve returns the optimal plan. Of all optimal duals it returns the midpoint of the greatest
// below the entropic ones and the least above them. The callbacks may be nil.
func (p Problem) Solve(observe func(sinkhorn.Step), progress func(fraction float64)) Solution {
	entropy, tolerance := matchingEntropy, matchingTolerance
	if len(p.Supply)+len(p.Demand) <= maxSmallNodes {
		tolerance = smallTolerance
	} else if !p.isMatching() {
		entropy, tolerance = unevenEntropy, unevenTolerance
	}
	options := sinkhorn.Options{Tolerance: tolerance, MaxIterations: maxStartIterations, Observe: observe}
	if progress != nil {
		const typicalSweeps = 8 // that leave half of the start to do
		options.Observe = func(s sinkhorn.Step) {
			progress(startShare * float64(s.Iteration) / float64(s.Iteration+typicalSweeps))
			if observe != nil {
				observe(s)
			}
		}
	}
	start := sinkhorn.SolveToEntropy(p.Geometry, entropy, options)
	candidates := sinkhorn.SamplePlan(p.Geometry, start.Eps, start.F, start.G, start.G, candidatesPerRow, 0)
	s := p.solveFrom(candidates, p.BuildNorthwestCornerPlan(), start.F, start.G, progress)
	s.Iterations += start.Iterations + 1
	return s
}

// SolveNear is Solve from a nearly optimal plan, with the duals nearest to zero. Those are as small as the costs allow.
func (p Problem) SolveNear(plan []Flow) Solution {
	return p.solveFrom(nil, plan, make([]float64, len(p.Supply)), make([]float64, len(p.Demand)), nil)
}

// solveFrom returns the optimal duals nearest to f and g. The feasible plan makes sure that the candidates can carry all the mass.
func (p Problem) solveFrom(candidates []geometry.Edge, feasible []Flow, f, g []float64, progress func(float64)) (s Solution) {
	feasibleEdges := make([]geometry.Edge, len(feasible))
	for k, flow := range feasible {
		feasibleEdges[k] = geometry.Edge{Row: flow.Row, Column: flow.Column}
	}
	n, remaining := newNetwork(p, g), 1-startShare
	n.addCandidates(candidates, feasibleEdges)
	for isOptimal := false; !isOptimal && n.env.Err() == nil; {
		n.completePlan()
		s.F, s.G = n.moveToNearestDuals(f, g)
		violations := slices.DeleteFunc(p.Geometry.FindViolations(s.F, s.G), n.hasCandidate)
		isOptimal = len(violations) == 0
		if !isOptimal {
			n.addCandidates(n.repairColumns(violations))
		}
		s.Iterations++
		remaining /= 3 // as the number of violations falls
		if progress != nil {
			progress(1 - remaining)
		}
	}
	if n.env.Err() == nil {
		s.Plan, s.TieError = n.getPlan(), n.estimateTieError()
	}
	return s
}

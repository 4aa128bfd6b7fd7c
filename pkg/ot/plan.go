package ot

import (
	"cmp"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/exact"
)

// splitPlan turns a plan between distinct points into one between the caller's: the copies of
// a point take its flows in turn. It overwrites the caller's masses in the table.
func (p *problem) splitPlan(flows []exact.Flow, masses massTable) []Flow {
	for k, s := range p.sides {
		flows = splitRowsAndTranspose(flows, s, masses.byCaller[k])
	}
	plan := make([]Flow, len(flows))
	for k, flow := range flows {
		plan[k] = Flow{int(flow.Row), int(flow.Column), flow.Mass.ToFloat() / masses.total}
	}
	slices.SortFunc(plan, func(a, b Flow) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return plan
}

// splitRowsAndTranspose distributes the flows of each row among its copies, which have the remaining masses.
func splitRowsAndTranspose(flows []exact.Flow, s *side, remaining []exact.Mass) []exact.Flow {
	firstCopy, nextCopy := make([]int32, len(s.getMasses())), make([]int32, len(s.index))
	for i, position := range slices.Backward(s.index) {
		if position >= 0 {
			firstCopy[position], nextCopy[i] = int32(i), firstCopy[position]
		}
	}
	split := make([]exact.Flow, 0, len(flows))
	for _, flow := range flows {
		for !flow.Mass.IsZero() {
			i := firstCopy[flow.Row]
			mass := exact.MinMass(flow.Mass, remaining[i])
			split = append(split, exact.Flow{Row: flow.Column, Column: i, Mass: mass})
			flow.Mass, remaining[i] = flow.Mass.Subtract(mass), remaining[i].Subtract(mass)
			if remaining[i].IsZero() {
				firstCopy[flow.Row] = nextCopy[i]
			}
		}
	}
	return split
}

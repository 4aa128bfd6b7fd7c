package exact

// SolveSorted is Solve for points on a line, in increasing order. Where the duals are not
// unique it returns those in the middle, which are the limit of the entropic ones.
func (p Problem) SolveSorted() Solution {
	s := Solution{Plan: p.BuildNorthwestCornerPlan(), F: make([]float64, len(p.Supply)), G: make([]float64, len(p.Demand))}
	getCost, i, j := p.Geometry.GetCost, 0, 0
	s.F[0] = getCost(0, 0)
	for _, flow := range s.Plan[1:] {
		row, column := int(flow.Row), int(flow.Column)
		switch {
		case row == i:
			s.G[column] = getCost(i, column) - s.F[i]
		case column == j:
			s.F[row] = getCost(row, j) - s.G[j]
		default:
			s.F[row] = (getCost(row, j) - s.G[j] + getCost(row, column) - getCost(i, column) + s.F[i]) / 2
			s.G[column] = getCost(row, column) - s.F[row]
		}
		i, j = row, column
	}
	return s
}

// BuildNorthwestCornerPlan returns the plan that matches the rows and the columns in their order.
func (p Problem) BuildNorthwestCornerPlan() []Flow {
	plan := make([]Flow, 0, max(len(p.Supply), len(p.Demand)))
	var sent, received Mass
	for i, j := 0, 0; i < len(p.Supply) && j < len(p.Demand); {
		mass := MinMass(p.Supply[i].Subtract(sent), p.Demand[j].Subtract(received))
		plan = append(plan, Flow{int32(i), int32(j), mass})
		sent, received = sent.Add(mass), received.Add(mass)
		if sent == p.Supply[i] {
			i, sent = i+1, Mass{}
		}
		if received == p.Demand[j] {
			j, received = j+1, Mass{}
		}
	}
	return plan
}

package geometry

import "slices"

// AddResidualCost implements [ResidualEstimator]. It routes the residual through ever coarser
// lattices, each with one axis halved.
func (g *Grid) AddResidualCost(cost *ResidualCost, residual []float64) {
	net, mass := make([]float64, g.Len()), make([]float64, g.Len())
	for j, cell := range g.columns.List {
		net[cell], mass[cell] = residual[j], g.columns.Weights[j]
	}
	shape := slices.Clone(g.Shape)
	for len(net) > 1 {
		axis := slices.Index(shape, slices.Max(shape))
		length, stride := shape[axis], 1
		for _, m := range shape[axis+1:] {
			stride *= m
		}
		shape[axis] = (length + 1) / 2
		halfSpacing := 0.5 / float64(length)
		coarseNet, coarseMass := make([]float64, len(net)/length*shape[axis]), make([]float64, len(net)/length*shape[axis])
		for cell := range net {
			cost.AddMove(net[cell], mass[cell], halfSpacing*halfSpacing, false)
			line, node := cell/stride/length, cell/stride%length
			parent := (line*shape[axis]+node/2)*stride + cell%stride
			coarseNet[parent] += net[cell]
			coarseMass[parent] += mass[cell]
		}
		net, mass = coarseNet, coarseMass
	}
}

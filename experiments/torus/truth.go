package torus

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/torus"
)

// laws is a pair of densities on the torus with their optimal transport.
type laws struct {
	densities    [2]*torus.Density // along each axis
	circle       *torus.Circle     // nil for a warp
	transport    torus.Transport
	getConstants func() torus.Constants // nil for a warp
}

// cells is the masses of a grid, and the centred true potentials at its nodes.
type cells struct {
	mass, potential [2][]float64
}

// maxLawsBytes bounds the quadrature tables of a pair, at the greatest concentration.
const maxLawsBytes = 1 << 20

var (
	lawsMemo  experiments.Memo[*laws]
	cellsMemo experiments.Memo[*cells]
)

func getLaws(m experiments.Measures) (*laws, error) {
	return lawsMemo.Get(m, maxLawsBytes, func() (_ *laws, err error) {
		l := &laws{densities: getDensities(m)}
		if warp := m.Get[float64](warpKey); warp != 0 {
			l.transport, err = torus.NewWarp(warp, getAxisDensities(m)...)
			return l, err
		}
		if l.circle, err = torus.NewCircle(l.densities[0], l.densities[1]); err != nil {
			return nil, err
		}
		product := slices.Repeat(torus.Product{l.circle}, m.GetDimension())
		l.transport, l.getConstants = product, sync.OnceValue(product.Constants)
		return l, nil
	})
}

// discretizeLaws returns the cells of a grid with the given nodes on each axis.
func (l *laws) discretizeLaws(shape []int) (c *cells, err error) {
	c = &cells{}
	if c.mass[0], c.mass[1], err = l.transport.Cells(shape[0]); err != nil {
		return nil, err
	}
	getPotentials := l.newPotentialFunction(shape)
	c.potential = [2][]float64{make([]float64, len(c.mass[0])), make([]float64, len(c.mass[0]))}
	node := make([]int, len(shape))
	for cell := range c.mass[0] {
		c.potential[0][cell], c.potential[1][cell] = getPotentials(combin.SubFor(node, cell, shape))
	}
	for side, potential := range c.potential {
		floats.AddConst(-floats.Dot(c.mass[side], potential), potential)
	}
	return c, nil
}

// newPotentialFunction returns the true potentials as a function of a node's indices.
func (l *laws) newPotentialFunction(shape []int) func(node []int) (phi, psi float64) {
	nodeCount := shape[0]
	if l.circle == nil {
		x := make([]float64, len(shape))
		return func(node []int) (phi, psi float64) {
			for axis, index := range node {
				x[axis] = float64(index) / float64(nodeCount)
			}
			return l.transport.Potentials(x)
		}
	}
	// The potentials of a product add over the axes, so one axis is tabulated.
	axisPhi, axisPsi := make([]float64, nodeCount), make([]float64, nodeCount)
	for index := range nodeCount {
		axisPhi[index], axisPsi[index] = l.circle.Potentials(float64(index) / float64(nodeCount))
	}
	return func(node []int) (phi, psi float64) {
		for _, index := range slices.Backward(node) {
			phi, psi = phi+axisPhi[index], psi+axisPsi[index]
		}
		return phi, psi
	}
}

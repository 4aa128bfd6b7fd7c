package ot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A Grid is a measure on the nodes of a lattice in the unit cube or torus. Along an axis of
// m nodes, they lie at k/m. The two grids of a call must have the same shape.
type Grid struct {
	Shape    []int     // the number of nodes along each axis
	Mass     []float64 // with the last axis varying fastest; it need not sum to one, and may have zeros
	Periodic bool      // distances wrap around
}

func (g Grid) newSide(env geometry.Env, name string, s Settings) (*side, error) {
	cells := 1.0
	for _, m := range g.Shape {
		cells *= float64(max(m, 0))
	}
	switch {
	case len(g.Shape) == 0 || cells == 0 || cells != float64(len(g.Mass)):
		return nil, newInputError("%s has the shape %v and %d masses; it needs one mass for each cell", name, g.Shape, len(g.Mass))
	case cells > MaxPoints:
		return nil, newInputError("%s has %.0f cells, and the limit is %d; use a coarser grid", name, cells, MaxPoints)
	case s.HeatKernel && !g.Periodic:
		return nil, newInputError("the heat kernel needs a periodic grid")
	}
	weights, err := normalizeWeights(name, g.Mass, len(g.Mass))
	if err != nil {
		return nil, err
	}
	list, index := geometry.NewCells(env.Kernels, weights)
	lattice := geometry.Lattice{Shape: slices.Clone(g.Shape), Periodic: g.Periodic, Heat: s.HeatKernel}
	return &side{space: gridSpace{lattice, list}, measure: g, weights: weights, index: index}, nil
}

func (g Grid) getGivenMasses() []float64 { return g.Mass }

type gridSpace struct {
	geometry.Lattice
	*geometry.Cells
}

func (g gridSpace) alignWith(other space) error {
	o, ok := other.(gridSpace)
	switch {
	case !ok:
		return errMixedKinds
	case !slices.Equal(g.Shape, o.Shape):
		return newInputError("the grids have the shapes %v and %v; they must be the same", g.Shape, o.Shape)
	case g.Periodic != o.Periodic:
		return newInputError("one grid is periodic and the other is not")
	}
	return nil
}

func (g gridSpace) isEqual(other space) bool {
	o := other.(gridSpace)
	return slices.Equal(g.List, o.List) && slices.Equal(g.Weights, o.Weights)
}

func (g gridSpace) getMasses() []float64     { return g.Weights }
func (g gridSpace) getDimension() int        { return len(g.Shape) }
func (g gridSpace) getPoint(i int) []float64 { return g.Node(g.List[i]) }

func (g gridSpace) getOffset(space) (linear []float64, constant float64) {
	return make([]float64, len(g.List)), 0
}

func (g gridSpace) getWeightless(env geometry.Env) space {
	empty := slices.Repeat([]float64{1}, g.Len())
	for _, cell := range g.List {
		empty[cell] = 0
	}
	cells, _ := geometry.NewCells(env.Kernels, empty)
	return gridSpace{g.Lattice, cells}
}

func (g gridSpace) newGeometry(env geometry.Env, other space) geometry.Explicit {
	return geometry.NewGrid(env, g.Lattice, g.Cells, other.(gridSpace).Cells)
}

func (g gridSpace) getDisplacement(i int, other space, j int) []float64 {
	move := other.getPoint(j)
	for k, x := range g.getPoint(i) {
		move[k] = g.Wrap(move[k] - x)
	}
	return move
}

// evaluateCTransform sums over all cells for each point, since points off the lattice share no passes.
func (g gridSpace) evaluateCTransform(env geometry.Env, points [][]float64, other space, eps float64, potential []float64) []float64 {
	to, out := other.(gridSpace), make([]float64, len(points))
	env.RunTasks(len(points), func(_, i int) {
		scores := slices.Clone(potential)
		for j := range scores {
			for k, y := range to.getPoint(j) {
				scores[j] -= g.AxisCost(y-points[i][k], eps)
			}
			if eps > 0 {
				scores[j] = scores[j]/eps + math.Log(to.Weights[j])
			}
		}
		if out[i] = -floats.Max(scores); eps > 0 {
			out[i] = -eps * floats.LogSumExp(scores)
		}
	})
	return out
}

// chooseLambda blurs by about a cell: a grid has no sampling noise to average out.
func (g gridSpace) chooseLambda(geometry.Env, *side) float64 {
	h := 1 / float64(slices.Max(g.Shape))
	return h * h / 2
}

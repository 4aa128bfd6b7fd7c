package geometry

import (
	"math/rand/v2"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	gridSampleNanoseconds = 1e3 // of one row, from profiles
	// gridMinCostScale, a small cost in the unit cube, bounds the round-off of a violation from below.
	gridMinCostScale = 0.01
)

// A trace is the input and the windows of each pass of a soft minimum. With it a row of the
// plan can be followed one axis at a time, from the last pass back to the first.
type trace struct {
	inputs  [][]float64
	windows [][]window
	column  []int32 // the position of a cell among the columns
}

func (g *Grid) recordTrace(eps float64, potential []float64) trace {
	g.loadExponents(eps, g.columns, potential)
	t := trace{make([][]float64, len(g.axes)), make([][]window, len(g.axes)), make([]int32, len(g.work))}
	for k, a := range slices.Backward(g.axes) {
		t.inputs[k], t.windows[k] = slices.Clone(g.work), make([]window, len(g.work))
		g.runPass(a, t.windows[k])
	}
	for j, cell := range g.columns.List {
		t.column[cell] = int32(j)
	}
	return t
}

// getMovedCell returns the cell reached from one whose coordinate on the axis is node.
func (a *axis) getMovedCell(cell, node, move int) int {
	to := node + move
	if to < 0 {
		to += a.nodeCount
	} else if to >= a.nodeCount {
		to -= a.nodeCount
	}
	return cell + (to-node)*a.stride
}

// FindViolations implements [Pricer], with the most violated pair of each row and of each column.
func (g *Grid) FindViolations(f, potential []float64) []Edge {
	edges := g.findRowViolations(f, potential)
	if len(edges) > 0 {
		for _, e := range NewGrid(g.Env, g.Lattice, g.columns, g.rows).findRowViolations(potential, f) {
			edges = append(edges, Edge{e.Column, e.Row, e.Weight})
		}
	}
	return edges
}

func (g *Grid) findRowViolations(f, potential []float64) (edges []Edge) {
	t := g.recordTrace(0, potential)
	if g.Err() != nil {
		return nil
	}
	for i, cell := range g.rows.List {
		for k, a := range g.axes {
			cell = a.getMovedCell(cell, cell/a.stride%a.nodeCount, int(t.windows[k][cell].low))
		}
		j := t.column[cell]
		if excess, violated := computeExcess(f[i], potential[j], g.GetCost(i, int(j)), gridMinCostScale); violated {
			edges = append(edges, Edge{int32(i), j, excess})
		}
	}
	return edges
}

// SampleRows implements [Sampler].
func (g *Grid) SampleRows(eps float64, _, potential []float64, perRow int, seed uint64) []Edge {
	t, n := g.recordTrace(eps, potential), len(g.rows.List)
	edgesByTask := make([][]Edge, CountTasks(gridSampleNanoseconds*float64(n), n))
	g.RunTasks(len(edgesByTask), func(_, task int) {
		s := &gridSampler{Grid: g, trace: t, rng: rand.NewPCG(seed, uint64(task)), terms: make([][]float64, len(g.axes))}
		s.edges = make([]Edge, 0, (perRow+2)*(n/len(edgesByTask)+1))
		for i := task * n / len(edgesByTask); i < (task+1)*n/len(edgesByTask) && g.Err() == nil; i++ {
			start, level := len(s.edges), 1/float64(perRow)
			for retry := true; retry; level, retry = lowerThreshold(level, len(s.edges)-start, perRow) {
				s.edges = s.edges[:start]
				s.sampleAxis(i, 0, g.rows.List[i], 1, level)
			}
		}
		edgesByTask[task] = s.edges
	})
	return slices.Concat(edgesByTask...)
}

type gridSampler struct {
	*Grid
	trace
	rng   *rand.PCG
	terms [][]float64 // by axis
	edges []Edge
}

// sampleAxis distributes a fraction of row i along axis k and those after it. Fractions below the
// level are accumulated, and one of them is kept whenever they add up to the level (systematic sampling).
func (s *gridSampler) sampleAxis(i, k, cell int, fraction, level float64) {
	if k == len(s.axes) {
		s.edges = append(s.edges, Edge{int32(i), s.column[cell], fraction * s.rows.Weights[i]})
		return
	}
	a, w := s.axes[k], s.windows[k][cell]
	node, low, count := cell/a.stride%a.nodeCount, int(w.low), int(w.high-w.low)+1
	terms := slices.Grow(s.terms[k][:0], count+kernel.Width)[:roundUp(count, kernel.Width)]
	s.terms[k] = terms
	for t := range terms {
		terms[t] = kernel.LogZero
		if t < count {
			terms[t] = s.inputs[k][a.getMovedCell(cell, node, low+t)]
		}
	}
	total := s.work[cell] // the output of this pass is the input of the next
	if k > 0 {
		total = s.inputs[k-1][cell]
	}
	s.Kernels.ExpSum(terms, terms, a.exponent[a.centre+low:], -total)
	accumulated := level * float64(s.rng.Uint64()>>11) * 0x1p-53
	for t, p := range terms[:count] {
		p *= fraction
		if p < level {
			accumulated += p
			if accumulated < level {
				continue
			}
			accumulated, p = accumulated-level, level
		}
		s.sampleAxis(i, k+1, a.getMovedCell(cell, node, low+t), p, level)
	}
}

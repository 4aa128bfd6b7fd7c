package geometry

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// A Lattice has Shape[k] nodes along axis k of the unit cube or torus, at multiples of
// 1/Shape[k]. Cells are numbered with the last axis varying fastest.
type Lattice struct {
	Shape    []int
	Periodic bool
	Heat     bool // sum the kernel over all periodic images, not only the nearest
}

// Len returns the number of cells.
func (l Lattice) Len() int { return l.getStride(-1) }

func (l Lattice) getStride(axis int) int {
	stride := 1
	for _, m := range l.Shape[axis+1:] {
		stride *= m
	}
	return stride
}

// Node returns the coordinates of a cell's node.
func (l Lattice) Node(cell int) []float64 {
	x := make([]float64, len(l.Shape))
	for k, m := range slices.Backward(l.Shape) {
		x[k], cell = float64(cell%m)/float64(m), cell/m
	}
	return x
}

// Wrap returns the shortest move equivalent to offset along an axis.
func (l Lattice) Wrap(offset float64) float64 {
	if l.Periodic {
		return offset - math.Round(offset)
	}
	return offset
}

// AxisCost returns the cost of moving by offset along an axis.
func (l Lattice) AxisCost(offset, eps float64) float64 {
	const (
		uniformEps       = 4  // e^(−4π²) < 10⁻¹⁷
		maxImageExponent = 40 // e^(−40) < 10⁻¹⁷
	)
	offset = l.Wrap(offset)
	if !l.Heat || eps == 0 {
		return offset * offset
	}
	if eps > uniformEps { // the images sum to a constant, to within e^(−π²ε)
		return -eps / 2 * math.Log(math.Pi*eps)
	}
	images := 0.0
	for k := 1.0; (k-1)*k < maxImageExponent*eps; k++ {
		images += math.Exp(-k*(k+2*offset)/eps) + math.Exp(-k*(k-2*offset)/eps)
	}
	return offset*offset - eps*math.Log1p(images)
}

// Cells is one side of a [Grid]: some cells of a lattice, in increasing order, and their weights.
type Cells struct {
	List      []int
	Weights   []float64
	logWeight []float64
}

// NewCells returns the cells of positive weight. The index has the position of each cell among them, or −1.
func NewCells(kernels *kernel.Set, weights []float64) (c *Cells, index []int) {
	c = &Cells{List: make([]int, 0, len(weights)), Weights: make([]float64, 0, len(weights))}
	index = slices.Repeat([]int{-1}, len(weights))
	for cell, w := range weights {
		if w > 0 {
			index[cell] = len(c.List)
			c.List, c.Weights = append(c.List, cell), append(c.Weights, w)
		}
	}
	c.logWeight = make([]float64, len(c.List))
	kernels.Log2(c.logWeight, c.Weights)
	return c, index
}

// A Grid is the squared distance between the nodes of a lattice. That is a sum over the axes,
// so a soft minimum is one pass along each, in memory linear in the number of cells.
type Grid struct {
	Env
	Lattice
	rows, columns *Cells

	eps   float64
	axes  []*axis // for eps
	work  []float64
	lines []*line // by worker
}

// The cost model of a pass, in nanoseconds per cell, from profiles with AVX-512.
const (
	convolutionCellNanoseconds, convolutionTapNanoseconds = 5, 1.0 / 16
	windowCellNanoseconds, windowWidthNanoseconds         = 50, 8 // the second for each √ε·m of a window's width
)

// The rounding error of a soft minimum, in units of ε, is roundoffPerOperation times the size of its
// exponents plus fixedRoundoffCount, which covers the exponentials, sums and logarithms.
const roundoffPerOperation, fixedRoundoffCount = 2e-16, 16

// NewGrid returns the geometry of two measures on a lattice.
func NewGrid(env Env, lattice Lattice, rows, columns *Cells) *Grid {
	return &Grid{Env: env, Lattice: lattice, rows: rows, columns: columns, lines: make([]*line, env.Threads)}
}

// GetWeights implements [Geometry].
func (g *Grid) GetWeights() (a, b []float64) { return g.rows.Weights, g.columns.Weights }

// GetCost implements [Pricer].
func (g *Grid) GetCost(i, j int) (sum float64) {
	from, to := g.rows.List[i], g.columns.List[j]
	for _, m := range slices.Backward(g.Shape) {
		sum += g.AxisCost(float64(to%m-from%m)/float64(m), 0)
		from, to = from/m, to/m
	}
	return sum
}

// GetScale implements [Geometry].
func (g *Grid) GetScale() (typical, largest float64) {
	if d := float64(len(g.Shape)); g.Periodic {
		return d / 12, 0.25
	}
	return float64(len(g.Shape)) / 6, 1
}

// EstimateSweepNanoseconds implements [Sampler].
func (g *Grid) EstimateSweepNanoseconds() (sum float64) {
	for k, m := range g.Shape {
		perCell := convolutionCellNanoseconds + convolutionTapNanoseconds*float64(m)
		if g.axes != nil && !g.axes[k].isInLinearRange() {
			perCell = windowCellNanoseconds + windowWidthNanoseconds*math.Sqrt(g.eps)*float64(m)
		}
		sum += 2 * perCell * float64(g.Len())
	}
	return sum
}

// Transpose implements [Transposer].
func (g *Grid) Transpose() Geometry { return NewGrid(g.Env, g.Lattice, g.columns, g.rows) }

// GetName implements [Geometry].
func (g *Grid) GetName() string { return GridName }

// ComputeRowEntropy implements [Sampler], with the entropy of the kernel itself.
func (g *Grid) ComputeRowEntropy(eps float64, _ []float64) (sum float64) {
	for _, m := range g.Shape {
		sum += math.Log1p(min(math.Sqrt(math.Pi*math.E*eps), 1) * float64(m))
	}
	return sum - 0.5*float64(len(g.Shape)-1)
}

// loadExponents fills work with the exponents of a potential, and returns their rate.
func (g *Grid) loadExponents(eps float64, from *Cells, potential []float64) (rate float64) {
	if g.axes == nil || eps != g.eps {
		g.eps, g.axes = eps, nil
		for k := range g.Shape {
			g.axes = append(g.axes, newAxis(g.Kernels, g.Lattice, k, eps))
		}
	}
	if g.work == nil {
		g.work = make([]float64, g.Len())
	}
	if len(from.List) < len(g.work) {
		for cell := range g.work {
			g.work[cell] = kernel.LogZero
		}
	}
	rate = g.axes[0].rate
	work, logWeight := g.work, from.logWeight
	for j, cell := range from.List {
		exponent := rate * potential[j]
		if eps > 0 {
			exponent += logWeight[j]
		}
		work[cell] = exponent
	}
	return rate
}

// runPass takes work's soft maximum along one axis, and records the windows if windows is not nil.
func (g *Grid) runPass(a *axis, windows []window) {
	lineCount := len(g.work) / a.nodeCount
	taskCount := CountTasks(g.EstimateSweepNanoseconds()/float64(2*len(g.Shape)), lineCount)
	g.RunTasks(taskCount, func(worker, task int) {
		if g.lines[worker] == nil {
			g.lines[worker] = newLine(g.Kernels, slices.Max(g.Shape))
		}
		for k := task * lineCount / taskCount; k < (task+1)*lineCount/taskCount && g.Err() == nil; k++ {
			start := k/a.stride*a.stride*a.nodeCount + k%a.stride
			if windows == nil {
				g.lines[worker].transformValues(a, g.work[start:], nil)
			} else {
				g.lines[worker].transformValues(a, g.work[start:], windows[start:])
			}
		}
	})
}

func (g *Grid) computeSoftmin(eps float64, to, from *Cells, out, potential []float64) {
	rate := g.loadExponents(eps, from, potential)
	for _, a := range slices.Backward(g.axes) {
		g.runPass(a, nil)
	}
	work, scale := g.work, -1/rate
	for i, cell := range to.List {
		out[i] = scale * work[cell]
	}
}

// Softmin implements [Geometry].
func (g *Grid) Softmin(eps, _ float64, f, potential []float64) {
	g.computeSoftmin(eps, g.rows, g.columns, f, potential)
}

// Sweep implements [Geometry].
func (g *Grid) Sweep(eps, _ float64, f, potential, back []float64) (errorBound float64) {
	g.computeSoftmin(eps, g.rows, g.columns, f, potential)
	g.computeSoftmin(eps, g.columns, g.rows, back, f)
	return g.boundRoundoff(eps, potential)
}

// SelfSweep implements [Geometry].
func (g *Grid) SelfSweep(eps, _ float64, f, back []float64) (errorBound float64) {
	g.computeSoftmin(eps, g.rows, g.columns, back, f)
	return g.boundRoundoff(eps, f)
}

func (g *Grid) boundRoundoff(eps float64, potential []float64) (sum float64) {
	for j, b := range g.columns.Weights {
		sum += b * math.Abs(potential[j])
	}
	return roundoffPerOperation * (sum/eps + fixedRoundoffCount)
}

// ComputeMoments implements [Integrator]. The mean of a positive function of the move along one axis
// is a ratio of two soft minima, with and without that function in the kernel.
func (g *Grid) ComputeMoments(eps float64, potential []float64) (entropy []float64, displacement [][]float64) {
	const moveOffset = 2 // makes every move in [−1, 1] positive
	n := len(g.rows.List)
	f := make([]float64, n)
	g.Softmin(eps, 0, f, potential)
	computeRatio := func(potential []float64) []float64 {
		out := make([]float64, n)
		g.Softmin(eps, 0, out, potential)
		for i := range out {
			out[i] = math.Exp((f[i] - out[i]) / eps)
		}
		return out
	}
	computeAxisMean := func(k int, getFactor func(offset float64) float64) []float64 {
		original := g.axes[k]
		defer func() { g.axes[k] = original }()
		g.axes[k] = original.multiplyKernel(g.Kernels, getFactor)
		return computeRatio(potential)
	}
	// ε times a row's entropy is the mean of f + g − c.
	lowerBound, tilted := slices.Min(potential)-eps, make([]float64, len(potential))
	for j, v := range potential {
		tilted[j] = v + eps*math.Log(v-lowerBound)
	}
	entropy, displacement = computeRatio(tilted), make([][]float64, n)
	for i := range entropy {
		entropy[i] = (entropy[i] + lowerBound + f[i]) / eps
	}
	for k := range g.Shape {
		costOffset := g.AxisCost(0, eps) - eps
		cost := computeAxisMean(k, func(offset float64) float64 { return g.AxisCost(offset, eps) - costOffset })
		move := computeAxisMean(k, func(offset float64) float64 {
			offset = g.Wrap(offset)
			if g.Periodic && math.Abs(offset) == 0.5 {
				return moveOffset // the two directions cancel
			}
			return offset + moveOffset
		})
		for i := range entropy {
			entropy[i] -= (cost[i] + costOffset) / eps
			displacement[i] = append(displacement[i], move[i]-moveOffset)
		}
	}
	return entropy, displacement
}

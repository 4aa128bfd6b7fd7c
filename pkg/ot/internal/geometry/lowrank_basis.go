package geometry

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	minPivot = 1e-13 // about 500 ulps of the kernel's diagonal; a smaller residual is rounding
	// pivotThreshold is the fraction of the largest residual from which a pivot is accepted, as in
	// threshold pivoting for LU. It bounds the growth of the factor's entries; 0.1 to 0.5 work alike.
	pivotThreshold = 0.2
)

// A nystromBasis approximates the kernel by K(x, Z)·K(Z, Z)⁻¹·K(Z, y). Its anchors Z are the pivots of
// a Cholesky factorization of the kernel between candidate points (Harbrecht, Peters and Schneider 2012).
type nystromBasis struct {
	Env
	dimension int
	anchors   []float64   // their coordinates
	factor    [][]float64 // the rows of the lower triangular factor of K(Z, Z)

	pool   []float64         // the coordinates of all candidates
	panels []*candidatePanel // of the candidates in use, whose number grows with the rank
	steps  []factorStep
}

// A candidatePanel is the state of the factorization for kernel.Panel candidates.
type candidatePanel struct {
	features []float64 // [rank][Panel]
	residual [kernel.Panel]float64
	points   kernel.Tile[float64] // gives the kernel's exponents
	product  kernel.Tile[float64] // gives the part of the kernel that the features explain
}

// A factorStep is what a panel needs to add the features of up to kernel.Rows pivots.
type factorStep struct {
	x, features []float64 // of the pivots, in the layout of a tile's X
	accepted    []pivotRow
}

func newNystromBasis(env Env, pool []float64, d int) *nystromBasis {
	for k, v := range pool {
		pool[k] = float64(float32(v)) // an anchor is then the same point in both precisions
	}
	return &nystromBasis{Env: env, dimension: d, pool: pool}
}

func (b *nystromBasis) getRank() int { return len(b.factor) }

func (b *nystromBasis) countPoolPanels() int {
	return roundUp(len(b.pool)/b.dimension, kernel.Panel) / kernel.Panel
}

// getCandidate returns the coordinates at a position of the panels, or nil for padding.
// Each panel is a strided sample of the pool, so that the first few cover the whole space.
func (b *nystromBasis) getCandidate(position int) []float64 {
	first := (position%kernel.Panel*b.countPoolPanels() + position/kernel.Panel) * b.dimension
	if first >= len(b.pool) {
		return nil
	}
	return b.pool[first:][:b.dimension]
}

func (b *nystromBasis) newPanel(index int) *candidatePanel {
	p, zero := &candidatePanel{}, make([]float64, kernel.Panel)
	p.product = kernel.Tile[float64]{Column: zero, Sums: zero, Buffer: make([]float64, kernel.Rows*kernel.Panel)}
	p.points = p.product
	p.points.Form, p.points.Scale, p.points.D = kernel.Distance, -0.5, b.dimension
	p.points.Y, p.points.Buffer = make([]float64, b.dimension*kernel.Panel), make([]float64, kernel.Rows*kernel.Panel)
	for j := range kernel.Panel {
		for k, v := range b.getCandidate(index*kernel.Panel + j) {
			p.points.Y[k*kernel.Panel+j], p.residual[j] = v, 1
		}
	}
	return p
}

// addPanels brings the number of panels to panelCount, and repeats the steps so far on the new ones.
func (b *nystromBasis) addPanels(panelCount, rank int) {
	oldCount := len(b.panels)
	for index := oldCount; index < panelCount; index++ {
		b.panels = append(b.panels, b.newPanel(index))
	}
	for _, p := range b.panels {
		if length := (rank + kernel.Rows) * kernel.Panel; length > cap(p.features) {
			capacity := min(2*length, max(length, (maxRank+kernel.Rows)*kernel.Panel))
			p.features = append(make([]float64, 0, capacity), p.features...)
		}
	}
	b.visitPanels(b.panels[oldCount:], len(b.steps), func(p *candidatePanel) {
		for _, step := range b.steps {
			p.addFeatures(b.Kernels, step)
		}
	})
}

// visitPanels runs work of about stepCount steps on each panel.
func (b *nystromBasis) visitPanels(panels []*candidatePanel, stepCount int, visit func(*candidatePanel)) {
	taskCount := CountTasks(float64(stepCount)*estimateFactorStepNanoseconds(b.Kernels, len(panels)*kernel.Panel, b.getRank()), len(panels))
	b.RunTasks(taskCount, func(_, task int) {
		for _, p := range panels[task*len(panels)/taskCount : (task+1)*len(panels)/taskCount] {
			visit(p)
		}
	})
}

// growRank adds anchors up to the rank, and reports whether it added any.
func (b *nystromBasis) growRank(rank int) bool {
	initialRank := b.getRank()
	b.addPanels(min(roundUp(countCandidates(rank), kernel.Panel)/kernel.Panel, b.countPoolPanels()), rank)
	for b.getRank() < rank && b.Err() == nil {
		if pivots := b.choosePivots(); len(pivots) > 0 {
			b.addPivots(pivots)
		} else if len(b.panels) < b.countPoolPanels() {
			b.addPanels(min(2*len(b.panels), b.countPoolPanels()), rank)
		} else {
			break
		}
	}
	return b.getRank() > initialRank
}

func (b *nystromBasis) getResidual(candidate int) float64 {
	return b.panels[candidate/kernel.Panel].residual[candidate%kernel.Panel]
}

// choosePivots returns up to kernel.Rows candidates of different panels, by decreasing residual.
func (b *nystromBasis) choosePivots() (pivots []int) {
	for index := range b.panels {
		candidate := index*kernel.Panel + floats.MaxIdx(b.panels[index].residual[:])
		if b.getResidual(candidate) > minPivot {
			pivots = append(pivots, candidate)
		}
	}
	slices.SortStableFunc(pivots, func(i, j int) int { return cmp.Compare(b.getResidual(j), b.getResidual(i)) })
	return pivots[:min(len(pivots), kernel.Rows)]
}

// getFeatures returns the row of the factor for a candidate, with capacity for the anchors of one more step.
func (b *nystromBasis) getFeatures(candidate int) []float64 {
	features := b.panels[candidate/kernel.Panel].features
	rank := len(features) / kernel.Panel
	row := make([]float64, rank, rank+kernel.Rows)
	for k := range row {
		row[k] = features[k*kernel.Panel+candidate%kernel.Panel]
	}
	return row
}

// A pivotRow is an accepted pivot: its row in the tiles, and its row of the factor.
type pivotRow struct {
	tileRow int
	factor  []float64
}

// addPivots is one blocked step of the factorization, in which the tile kernel is the matrix product.
// It skips a pivot that the earlier ones of the step explain.
func (b *nystromBasis) addPivots(pivots []int) {
	d, rank := b.dimension, b.getRank()
	x, features := make([]float64, d*kernel.Rows), make([]float64, rank*kernel.Rows)
	var accepted []pivotRow
	threshold := max(minPivot, pivotThreshold*b.getResidual(pivots[0]))
	for r, candidate := range pivots {
		point, row := b.getCandidate(candidate), b.getFeatures(candidate)
		for k, v := range point {
			x[k*kernel.Rows+r] = v
		}
		for k, v := range row {
			features[k*kernel.Rows+r] = v
		}
		residual := b.getResidual(candidate)
		for k := rank; k < b.getRank(); k++ {
			entry := math.Exp2(-ComputeSquaredDistance(point, b.anchors[k*d:][:d]) / 2)
			entry = (entry - floats.Dot(row, b.factor[k][:k])) / b.factor[k][k]
			row, residual = append(row, entry), residual-entry*entry
		}
		if residual >= threshold {
			row = append(row, math.Sqrt(residual))
			b.factor, b.anchors = append(b.factor, row), append(b.anchors, point...)
			accepted = append(accepted, pivotRow{r, row})
		}
	}
	step := factorStep{x, features, accepted}
	b.steps = append(b.steps, step)
	b.visitPanels(b.panels, 1, func(p *candidatePanel) { p.addFeatures(b.Kernels, step) })
}

func (p *candidatePanel) addFeatures(kernels *kernel.Set, step factorStep) {
	rank := len(p.features) / kernel.Panel
	p.points.X = step.x
	kernels.Double.Scores(&p.points, p.points.GetRange())
	kernels.Exp2(p.points.Buffer, p.points.Buffer)
	if rank > 0 {
		p.product.D, p.product.X, p.product.Y = rank, step.features, p.features
		kernels.Double.Scores(&p.product, p.product.GetRange())
		floats.Sub(p.points.Buffer, p.product.Buffer)
	}
	for _, pivot := range step.accepted {
		feature, last := p.points.Buffer[pivot.tileRow*kernel.Panel:][:kernel.Panel], len(pivot.factor)-1
		for k := rank; k < last; k++ {
			floats.AddScaled(feature, -pivot.factor[k], p.features[k*kernel.Panel:][:kernel.Panel])
		}
		floats.Scale(1/pivot.factor[last], feature)
		for j, v := range feature {
			p.residual[j] -= v * v
		}
		p.features = append(p.features, feature...)
	}
}

// solveCoefficients replaces the values of a function at the anchors with K(Z, Z)⁻¹ times them.
func (b *nystromBasis) solveCoefficients(values []float64) {
	for k, row := range b.factor {
		values[k] = (values[k] - floats.Dot(row[:k], values[:k])) / row[k]
	}
	for k, row := range slices.Backward(b.factor) {
		values[k] /= row[k]
		floats.AddScaled(values[:k], -values[k], row[:k])
	}
}

package geometry

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// A Cloud is the squared distance between two sets of centred points. It stores no matrix. Each
// pass computes the costs again, on all pairs or on the blocks that matter, whichever is faster.
type Cloud struct {
	Env
	rows, columns *Points
	single        *denseLayout[float32]
	double        *denseLayout[float64]
	sparse        *sparseLayout
	reducer       sumReducer
	transposed    *Cloud

	probes map[probeKey]float64 // the estimated times of block-sparse passes
	// Of the last sweep:
	name             string
	sweepNanoseconds float64
	sweepAccuracy    float64
	marginal         []float64
}

// A probeKey names the passes that share an estimate of their block-sparse time.
type probeKey struct {
	eps                 float64
	unweighted, isSweep bool
}

// NewCloud returns the geometry of two sets of points, each taken from its own centre.
func NewCloud(env Env, rows, columns *Points) *Cloud {
	return &Cloud{Env: env, rows: rows, columns: columns, name: DenseName}
}

const (
	truncationRatio = 4     // the accuracy over the mass that a pass may skip
	minTruncation   = 1e-17 // float64 cannot show less
	// Block-sparse passes are not tried where the largest cost is below minSparseRatio·ε, since
	// nothing can be skipped, or where a dense pass costs less than minSparseSavings fits of the bounds.
	minSparseRatio   = 40
	minSparseSavings = 8
	// maxSparseTime is the fraction of the dense time below which it is chosen: a short solve never reuses its patterns.
	maxSparseTime = 0.75
)

func newSoftPass(eps, accuracy float64, g []float64) pass {
	return pass{eps: eps, accuracy: accuracy, truncation: max(accuracy/truncationRatio, minTruncation), g: g}
}

// loadLayout returns the fastest layout for a pass, and its time. A dense pass visits denseFraction of the pairs.
func (c *Cloud) loadLayout(p pass, denseFraction float64) (_ layout, nanoseconds float64) {
	mode := c.chooseDenseMode(p)
	nanoseconds = denseFraction * c.estimateDenseNanoseconds(mode.isSingle)
	maxNanoseconds := nanoseconds * maxSparseTime
	if c.Method == BlockSparseName {
		maxNanoseconds = math.MaxFloat64
	}
	if sparseNanoseconds := c.loadSparse(p, maxNanoseconds); sparseNanoseconds < maxNanoseconds {
		return c.sparse, sparseNanoseconds
	}
	if c.sparse != nil {
		c.sparse.patterns.resetPatterns(len(c.sparse.blocks)) // they have missed this change of the potential
	}
	if mode.isSingle {
		if c.single == nil {
			_, largest := c.GetScale()
			c.single = newDenseLayout(c, &c.Kernels.Single, math.Sqrt(largest))
		}
		return c.single.loadPass(p, mode), nanoseconds
	}
	if c.double == nil {
		c.double = newDenseLayout(c, &c.Kernels.Double, 1)
	}
	return c.double.loadPass(p, mode), nanoseconds
}

// loadSparse returns the time of a block-sparse pass, and loads it if that is below maxNanoseconds.
// It returns +Inf for one that is not worth an estimate.
func (c *Cloud) loadSparse(p pass, maxNanoseconds float64) (nanoseconds float64) {
	_, largest := c.GetScale()
	key := probeKey{p.eps, p.unweighted, p.isSweep}
	nanoseconds, isProbed := c.probes[key]
	switch {
	case c.Method == DenseName, c.rows.nodes == nil, c.columns.nodes == nil, c.rows.D > maxSparseDimension:
		return math.Inf(1)
	case c.Method == BlockSparseName:
	case !p.unweighted && largest < minSparseRatio*p.eps, maxNanoseconds < minSparseSavings*estimateFitNanoseconds(c.columns), nanoseconds >= maxNanoseconds:
		return math.Inf(1)
	}
	if slices.ContainsFunc(p.g, func(g float64) bool { return !(math.Abs(g) <= math.MaxFloat64) }) {
		return math.Inf(1) // a rejected step may be infinite, and has no bound
	}
	if c.sparse == nil {
		c.sparse, c.probes = newSparseLayout(c), map[probeKey]float64{}
	}
	c.sparse.loadPass(p)
	if !isProbed {
		nanoseconds = c.sparse.estimateNanoseconds()
		c.probes[key] = nanoseconds
	}
	c.sparse.setTaskCount(nanoseconds)
	return nanoseconds
}

// isRoughAccuracy reports whether an accuracy is far from the one that solves end at.
func (c *Cloud) isRoughAccuracy(accuracy float64) bool {
	return c.Tolerance > 0 && accuracy > lookaheadRatio*c.Tolerance
}

// loadSweep is loadLayout for a sweep, which it records.
func (c *Cloud) loadSweep(eps, accuracy float64, g []float64, denseFraction float64) layout {
	p := newSoftPass(eps, accuracy, g)
	p.isSweep, p.isRough = true, c.isRoughAccuracy(accuracy)
	l, nanoseconds := c.loadLayout(p, denseFraction)
	c.name, c.sweepNanoseconds, c.sweepAccuracy = DenseName, nanoseconds, accuracy
	if _, ok := l.(*sparseLayout); ok {
		c.name = BlockSparseName
	}
	return l
}

func (c *Cloud) visitAllBlocks(l layout, visit func(loadedBlock)) {
	c.RunTasks(l.getTaskCount(), func(worker, task int) { l.visitBlocks(worker, task, visit) })
}

// collectEdges joins the edges of all blocks in the order of the rows. About perRow are expected in a row.
func (c *Cloud) collectEdges(l layout, perRow int, appendEdges func(loadedBlock, []Edge) []Edge) []Edge {
	found := make([][]Edge, l.getTaskCount())
	c.RunTasks(len(found), func(worker, task int) {
		edges := make([]Edge, 0, perRow*(c.rows.Len()/len(found)+kernel.Rows))
		l.visitBlocks(worker, task, func(b loadedBlock) { edges = appendEdges(b, edges) })
		found[task] = edges
	})
	if len(found) == 1 {
		return found[0]
	}
	return slices.Concat(found...)
}

// GetName implements [Geometry].
func (c *Cloud) GetName() string { return c.name }

// GetMarginal implements [MarginalReporter].
func (c *Cloud) GetMarginal() []float64 { return c.marginal }

// GetWeights implements [Geometry].
func (c *Cloud) GetWeights() (a, b []float64) { return c.rows.Weights, c.columns.Weights }

// GetScale implements [Geometry].
func (c *Cloud) GetScale() (typical, largest float64) {
	return c.rows.typical + c.columns.typical, c.rows.largest + c.columns.largest
}

// EstimateSweepNanoseconds implements [Sampler], for the method of the last sweep.
func (c *Cloud) EstimateSweepNanoseconds() float64 {
	if c.sweepNanoseconds == 0 {
		return c.estimateDenseNanoseconds(true)
	}
	return c.sweepNanoseconds
}

// Transpose implements [Transposer].
func (c *Cloud) Transpose() Geometry {
	if c.transposed == nil {
		c.transposed = NewCloud(c.Env, c.columns, c.rows)
		c.transposed.transposed = c
	}
	return c.transposed
}

// Coarsen implements [Coarsener].
func (c *Cloud) Coarsen() (coarse Geometry, prolongation Transposer) {
	if c.rows.Len() < minSubsampledPoints {
		return nil, nil
	}
	sides := [2]*Points{c.rows, c.columns}
	c.RunTasks(len(sides), func(_, k int) { sides[k] = sides[k].getSubsample() })
	if c.Err() != nil {
		return nil, nil
	}
	return NewCloud(c.Env, sides[0], sides[1]), NewCloud(c.Env, c.columns, sides[0])
}

// Softmin implements [Geometry].
func (c *Cloud) Softmin(eps, accuracy float64, f, g []float64) {
	if eps == 0 {
		_, largest := c.GetScale()
		l, _ := c.loadLayout(pass{eps: largest + 1e-300, g: g, unweighted: true}, 1)
		c.visitAllBlocks(l, func(b loadedBlock) { b.computeMinimum(f) })
		return
	}
	l, _ := c.loadLayout(newSoftPass(eps, accuracy, g), 1)
	c.visitAllBlocks(l, func(b loadedBlock) { b.computeSoftmin(f) })
}

// A block-sparse sweep trusts a column's marginal over its weight from minTruncatedMarginal times
// the truncation on, or from maxRecomputedMarginal on if that is above the truncation.
const minTruncatedMarginal, maxRecomputedMarginal = 100, 1e-2

// Sweep implements [Geometry]. One pass gives both results, except for columns that get
// almost no mass, which are computed again as rows.
func (c *Cloud) Sweep(eps, accuracy float64, f, g, back []float64) (errorBound float64) {
	l := c.loadSweep(eps, accuracy, g, 1)
	underflowLevel := c.reducer.runTasks(c.Env, l.getTaskCount(), back, func(worker, task int, sums *columnSums) {
		l.visitBlocks(worker, task, func(b loadedBlock) { b.sweepRows(f, sums) })
	})
	if c.Err() != nil {
		return 0
	}
	minRatio := 0.0
	if sparse, ok := l.(*sparseLayout); ok {
		minRatio = min(minTruncatedMarginal*sparse.truncation, max(sparse.truncation, maxRecomputedMarginal))
	}
	var underflowedColumns []int
	c.marginal = append(c.marginal[:0], back...)
	for j, b := range c.columns.Weights {
		if !(back[j] > underflowLevel+minRatio*b) {
			underflowedColumns = append(underflowedColumns, j)
			back[j], c.marginal[j] = b, 0
		}
		back[j] /= b
	}
	c.subtractLogarithms(math.Log2E/eps, back, g)
	if count := len(underflowedColumns); count > 0 {
		subset, values := c.columns.SelectSubset(underflowedColumns, slices.Repeat([]float64{1 / float64(count)}, count)), make([]float64, count)
		NewCloud(c.Env, subset, c.rows).Softmin(eps, accuracy, values, f)
		for k, j := range underflowedColumns {
			back[j] = values[k]
		}
	}
	return l.getErrorBound()
}

// subtractLogarithms replaces each ratio of a marginal to its weight with the potential that makes it one.
func (c *Cloud) subtractLogarithms(rate float64, ratios, potential []float64) {
	c.Kernels.Log2(ratios, ratios)
	for j, v := range ratios {
		ratios[j] = potential[j] - v/rate
	}
}

// SelfSweep implements [Geometry].
func (c *Cloud) SelfSweep(eps, accuracy float64, f, back []float64) (errorBound float64) {
	l := c.loadSweep(eps, accuracy, f, 0.5)
	if triangular, ok := l.(triangularLayout); !ok || c.rows.Len() <= kernel.Panel || !triangular.sweepTriangle(f, back) {
		copy(back, f)
		c.visitAllBlocks(l, func(b loadedBlock) { b.sweepRows(back, nil) })
	}
	return l.getErrorBound()
}

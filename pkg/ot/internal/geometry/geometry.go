// Package geometry supplies what the solvers need to know about two measures and the cost
// between them. [Geometry] is the core; the other interfaces are optional capabilities.
//
// The first measure gives the rows of a plan, with weights a and potential f. The second gives
// its columns, with b and g. With the entropy weight ε,
//
//	softmin(g)_i = −ε·log Σ_j b_j·exp((g_j − c_ij)/ε),
//
// and the plan of a pair of potentials is a_i·b_j·exp((f_i + g_j − c_ij)/ε).
package geometry

// The names of the geometries.
const (
	DenseName       = "dense"
	BlockSparseName = "block-sparse"
	LowRankName     = "low-rank"
	GridName        = "grid"
)

// A Geometry is used by one goroutine at a time. Once its context is done, its methods
// return early with undefined results.
//
// An accuracy is the L1 error in the plan's marginals that rounding and truncation may cause.
// A geometry chooses its precision from it, and returns the errorBound that it expects to reach.
type Geometry interface {
	// GetEnv returns the environment in which the geometry computes.
	GetEnv() Env
	// GetName returns the name of the method that the last sweep used.
	GetName() string
	// GetWeights returns a and b. Each is positive and sums to one.
	GetWeights() (a, b []float64)
	// GetScale returns the size of a typical cost and of the largest.
	GetScale() (typical, largest float64)
	// Softmin sets f = softmin(g), or the plain minimum if ε is 0. The f passed in is an initial guess.
	Softmin(eps, accuracy float64, f, g []float64)
	// Sweep does what Softmin does, and sets back to the transposed soft minimum of the new f.
	Sweep(eps, accuracy float64, f, g, back []float64) (errorBound float64)
	// SelfSweep sets back = softmin(f), for two identical measures.
	SelfSweep(eps, accuracy float64, f, back []float64) (errorBound float64)
}

// A Transposer can exchange its two measures. The result has the receiver's type.
type Transposer interface {
	Geometry
	Transpose() Geometry
}

// A Coarsener has a smaller problem with a similar solution.
type Coarsener interface {
	// Coarsen returns the smaller problem, and a prolongation whose rows are this problem's
	// columns and whose columns are the smaller one's rows. Both are nil for a small problem.
	Coarsen() (coarse Geometry, prolongation Transposer)
}

// A Sampler gives access to entries of the plan with f = softmin(g), as Newton's method needs.
type Sampler interface {
	Transposer
	// SampleRows returns about perRow entries of each row of the plan, ordered by row.
	// Small entries are kept at random and scaled up, so that sums over them are unbiased.
	SampleRows(eps float64, f, g []float64, perRow int, seed uint64) []Edge
	// ComputeRowEntropy returns the mean entropy of a row of the plan.
	ComputeRowEntropy(eps float64, g []float64) float64
	// EstimateSweepNanoseconds returns the time of a sweep on a nominal core.
	EstimateSweepNanoseconds() float64
}

// An Aggregator knows the plan of its last Sweep between groups of nearby points.
type Aggregator interface {
	// GetAggregatedPlan returns nil if that sweep kept no such plan.
	GetAggregatedPlan() *AggregatedPlan
}

// An AggregatedPlan has an edge for the mass between a group of rows and a group of columns.
type AggregatedPlan struct {
	Edges                           []Edge
	RowGroupCount, ColumnGroupCount int
	ColumnGroup                     []int32 // of each column
}

// A Pricer checks the dual constraints of exact transport.
type Pricer interface {
	// GetCost returns c_ij.
	GetCost(i, j int) float64
	// FindViolations checks f_i + g_j ≤ c_ij for all pairs. For each row in which that fails by
	// more than rounding it returns the worst pairs, weighted with the excess.
	FindViolations(f, g []float64) []Edge
}

// A MarginalReporter keeps the plan's second marginal. Computed from back − g, it loses digits where g is far above ε.
type MarginalReporter interface {
	// GetMarginal returns that of the last Sweep, with 0 for a column whose sum underflowed.
	GetMarginal() []float64
}

// An Integrator computes means over the rows of the plan with f = softmin(g).
type Integrator interface {
	// ComputeMoments returns each row's relative entropy from b, and the mean of y − x under it.
	ComputeMoments(eps float64, g []float64) (entropy []float64, displacement [][]float64)
}

// An Explicit geometry has access to each pair, and so can serve the exact solver.
type Explicit interface {
	Sampler
	Pricer
	Integrator
}

// An Edge is a pair of a row and a column, with a weight.
type Edge struct {
	Row, Column int32
	Weight      float64
}

// Coarsen returns the coarse problem of a geometry that has one, and else nil.
func Coarsen(geo Geometry) (coarse Geometry, prolongation Transposer) {
	if coarsener, ok := geo.(Coarsener); ok {
		return coarsener.Coarsen()
	}
	return nil, nil
}

package experiments

import (
	"math"

	"github.com/w2lab/w2lab/internal/table"
)

// A Comparison says how far a result may differ between two CPUs.
type Comparison int

// The comparisons.
const (
	CompareAsValue     Comparison = iota // to the accuracy of an estimate
	CompareAsPotential                   // to that of the potentials, if the estimator's are unique
	CompareAsDistance                    // as the square root of an estimate
	CompareNever                         // it depends on rounding
)

// A Column is a column of the tables that holds a result.
type Column struct {
	Name          string
	Label         string // for figures
	IsLogarithmic bool   // figures prefer a log scale
	Comparison    Comparison
	// IgnoresEstimator says that it is a property of the measures, on which all estimators agree.
	IgnoresEstimator bool
	// IsError says that it is a distance from the truth.
	IsError bool
	// SignedFormula, if not empty, is a formula of columns that has the sign of this absolute error.
	SignedFormula string
	// Derive, if not nil, computes the column from the row's other values, in which an unknown
	// truth is NaN. It returns NaN for an empty cell.
	Derive func(values map[string]float64) float64
}

// The columns that all kinds share.
const (
	EstimateColumn       = "estimate"
	TruthColumn          = table.Truth
	CostErrorColumn      = "cost_error"
	PotentialErrorColumn = "potential_error"
	DistanceErrorColumn  = "distance_error"
	IterationsColumn     = "iterations"
	StandardErrorColumn  = "standard_error"
)

var columns registry[Column]

// RegisterColumn adds a column.
func RegisterColumn(column Column) { columns.addEntry(column.Name, column) }

// GetColumn returns the column of the given name.
func GetColumn(name string) (Column, bool) { return columns.getEntry(name) }

func init() {
	for _, column := range []Column{
		{Name: EstimateColumn, Label: "estimate"},
		{Name: TruthColumn, Label: "truth"},
		{Name: CostErrorColumn, Label: "cost error", IsError: true, SignedFormula: "estimate - truth", IsLogarithmic: true, Derive: func(values map[string]float64) float64 {
			return math.Abs(values[EstimateColumn] - values[TruthColumn])
		}},
		{Name: PotentialErrorColumn, Label: "potential error", IsError: true, IsLogarithmic: true, Comparison: CompareAsPotential},
		{Name: DistanceErrorColumn, Label: "distance error", IsError: true, SignedFormula: "estimate - truth", IsLogarithmic: true, Comparison: CompareAsDistance, Derive: func(values map[string]float64) float64 {
			return math.Abs(math.Sqrt(max(values[EstimateColumn], 0)) - math.Sqrt(max(values[TruthColumn], 0)))
		}},
		{Name: IterationsColumn, Label: "iterations", IsLogarithmic: true, Comparison: CompareNever},
		{Name: StandardErrorColumn, Label: "standard error", IsLogarithmic: true, Comparison: CompareAsPotential},
		{Name: table.Seconds, Label: "seconds", IsLogarithmic: true, Comparison: CompareNever},
		{Name: "fisher", Label: "fisher", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "fisher_mu", Label: "fisher μ", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "fisher_nu", Label: "fisher ν", IsLogarithmic: true, IgnoresEstimator: true},
	} {
		RegisterColumn(column)
	}
}

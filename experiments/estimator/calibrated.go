package estimator

import (
	"context"
	"math"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/ot"
)

// calibrated is the estimate of W₂² with a 95% interval.
type calibrated struct{}

// The columns of the interval. The mean of coverageColumn is the share of the intervals that hold the truth.
const (
	lowColumn      = "low"
	highColumn     = "high"
	widthColumn    = "width"
	coverageColumn = "coverage"
)

// calibratedSweepCount is its time in Sinkhorn sweeps up to 2000 points, where it takes about five exact solves.
// Larger samples take less, since it subsamples them.
const calibratedSweepCount = 125

func init() {
	experiments.RegisterEstimator(calibrated{})
	for _, column := range []experiments.Column{
		{Name: lowColumn, Label: "lower end", Comparison: experiments.CompareAsPotential},
		{Name: highColumn, Label: "upper end", Comparison: experiments.CompareAsPotential},
		{Name: widthColumn, Label: "interval width", IsLogarithmic: true, Comparison: experiments.CompareAsPotential, Derive: computeWidth},
		{Name: coverageColumn, Label: "coverage", Comparison: experiments.CompareAsPotential, Derive: computeCoverage},
	} {
		experiments.RegisterColumn(column)
	}
}

func computeWidth(values map[string]float64) float64 { return values[highColumn] - values[lowColumn] }

// computeCoverage returns 1 if the interval holds the truth, 0 if it does not, and NaN if the truth is unknown.
func computeCoverage(values map[string]float64) float64 {
	truth := values[experiments.TruthColumn]
	switch {
	case math.IsNaN(truth):
		return math.NaN()
	case values[lowColumn] <= truth && truth <= values[highColumn]:
		return 1
	}
	return 0
}

func (calibrated) GetTraits() experiments.Traits {
	return experiments.Traits{
		Name: ot.Calibrated.String(), StyleNumber: 5, NeedsSamples: true, SweepCount: calibratedSweepCount,
		Columns: []string{lowColumn, highColumn, widthColumn, coverageColumn},
	}
}

func (calibrated) Estimate(ctx context.Context, problem experiments.Problem) (experiments.Estimate, error) {
	problem.Settings.Estimator = ot.Calibrated
	result, err := ot.Solve(ctx, problem.Mu, problem.Nu, problem.Settings)
	if err != nil {
		return experiments.Estimate{}, err
	}
	return experiments.Estimate{Value: result.Value, Values: map[string]float64{
		experiments.StandardErrorColumn: result.StandardError, lowColumn: result.Low, highColumn: result.High,
	}}, nil
}

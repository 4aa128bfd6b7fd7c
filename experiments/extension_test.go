package experiments_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// meanGap is the squared distance between the first coordinates of the two means.
type meanGap struct{}

func (meanGap) GetTraits() experiments.Traits {
	return experiments.Traits{Name: "mean_gap", NeedsSamples: true, Columns: []string{"signed_error"}}
}

func (meanGap) Estimate(_ context.Context, problem experiments.Problem) (experiments.Estimate, error) {
	var means [2]float64
	for side, measure := range []ot.Measure{problem.Mu, problem.Nu} {
		var coordinates []float64
		for _, x := range measure.(ot.Cloud).Points {
			coordinates = append(coordinates, x[0])
		}
		means[side] = stat.Mean(coordinates, nil)
	}
	return experiments.Estimate{Value: (means[1] - means[0]) * (means[1] - means[0])}, nil
}

// newAtomPair returns two point masses, "gap" apart along the first axis.
func newAtomPair(parameters experiments.PairParameters) (*experiments.Pair, error) {
	gap := parameters.Measures.Get[float64]("gap")
	pair := &experiments.Pair{Cost: gap * gap}
	for side := range pair.Draw {
		pair.Draw[side] = func(n int, _ *rand.Rand) (points [][]float64) {
			for i := range n {
				points = append(points, make([]float64, parameters.Dimension))
				points[i][0] = gap * float64(side)
			}
			return points
		}
	}
	return pair, nil
}

// multipleClaim says that the mean of y is a multiple of a number.
type multipleClaim struct {
	spec.ClaimKeys
	Divisor float64 `json:"multiple_of"`
}

func (*multipleClaim) Resolve(*spec.Spec) error { return nil }

func (c *multipleClaim) SelectSeries(input claim.Input) ([]table.Series, error) {
	return c.GetSeries(input.Results.Trials, c.X, c.Y)
}

func (c *multipleClaim) DecideSeries(_ claim.Input, series table.Series) (verdict claim.Verdict, _ error) {
	verdict.SetOutcome(math.Abs(math.Remainder(series.Points[0].Mean, c.Divisor)) < 1e-9, "")
	return verdict, nil
}

func init() {
	claim.RegisterType("multiple", func() claim.Definition { return new(multipleClaim) }, "multiple_of")
	experiments.RegisterEstimator(meanGap{})
	experiments.RegisterColumn(experiments.Column{Name: "signed_error", Derive: func(values map[string]float64) float64 {
		return values[experiments.EstimateColumn] - values[experiments.TruthColumn]
	}})
	experiments.RegisterAxis(experiments.Axis{Name: "gap", Label: "gap"})
	experiments.RegisterFamily(experiments.Family{Name: "atoms", IgnoresCovariances: true, NewPair: newAtomPair, Keys: []experiments.Key{
		{Name: "gap", Axis: "gap", Default: 1.0, Decode: experiments.NewListDecoder[float64](nil)},
	}})
}

func TestPartsRegisteredInOneFileRunInASpec(t *testing.T) {
	s := spectest.MustParse(t, "realizations = 2; measures = { dimension = 2, family = 'atoms', gap = [2, 3] }; "+
		"[[sweep]]; n = 4; estimators = ['plugin', 'mean_gap']; [[claim]]; by = 'gap'; y = 'estimate'; equals = 'gap^2'; within = 1e-9; "+
		"[[claim]]; by = 'gap'; y = 'estimate'; estimator = 'mean_gap'; multiple_of = 2")
	results := spectest.RunSpec(t, s)
	for row, expected := range []float64{4, 4, 9, 9} {
		spectest.AssertClose(t, "estimate", results.Summary.At(row, "estimate_mean").Number, expected, 1e-9)
	}
	spectest.AssertClose(t, "signed_error", results.Summary.At(3, "signed_error_mean").Number, 0, 1e-9)
	verdicts, err := claim.Check(s, results)
	if err != nil || len(verdicts) != 6 {
		t.Fatalf("got %d verdicts and the error %v, expected 6", len(verdicts), err)
	}
	for index, verdict := range verdicts {
		if isOddSquare := index == 5; (verdict.Verdict == claim.Holds) == isOddSquare {
			t.Errorf("got %+v", verdict)
		}
	}
}

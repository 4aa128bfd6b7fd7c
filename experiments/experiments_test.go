package experiments_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	_ "github.com/w2lab/w2lab/internal/spec" // fills the registries
)

func runTrial(t *testing.T, trial experiments.Trial) []experiments.Row {
	t.Helper()
	rows, err := experiments.Run(t.Context(), trial, 1)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// repeatTrial returns each column of the first estimator over some realizations.
func repeatTrial(t *testing.T, trial experiments.Trial, count int) map[string][]float64 {
	columns := map[string][]float64{}
	for trial.Realization = 1; trial.Realization <= count; trial.Realization++ {
		for name, v := range runTrial(t, trial)[0].Values {
			columns[name] = append(columns[name], v)
		}
	}
	return columns
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many trials")
	}
	t.Parallel()
}

func TestSamplingReference(t *testing.T) {
	skipIfShort(t)
	var refs []struct {
		D, Realizations int
		A, B            [][]float64
		W2              float64 `json:"w2_squared"`
		Rows            []map[string]any
	}
	text, err := os.ReadFile("testdata/sampling.json")
	if err == nil {
		err = json.Unmarshal(text, &refs)
	}
	if err != nil || len(refs) == 0 {
		t.Fatal(err)
	}
	for _, ref := range refs {
		for _, row := range ref.Rows {
			const count = 60
			actual := repeatTrial(t, experiments.Trial{
				Kind: "sampling", Size: int(row["n"].(float64)), Lambda: row["lambda"].(float64), Estimators: []string{row["estimator"].(string)},
				Measures: experiments.Measures{"dimension": ref.D, "family": "arctan", "beta": 2.0, "covariance_mu": ref.A, "covariance_nu": ref.B},
			}, count)
			if math.Abs(actual["truth"][0]-ref.W2) > 1e-9 {
				t.Errorf("the truth is %v, expected %v", actual["truth"][0], ref.W2)
			}
			for _, column := range []string{"estimate", "potential_error"} {
				if expected, ok := row[column+"_mean"].(float64); ok {
					mean, sd := stat.MeanStdDev(actual[column], nil)
					if limit := 4 * math.Hypot(sd/math.Sqrt(count), row[column+"_sd"].(float64)/math.Sqrt(float64(ref.Realizations))); math.Abs(mean-expected) > limit {
						t.Errorf("d = %d, %v: the mean %s is %g", ref.D, row, column, mean)
					}
				}
			}
		}
	}
}

func TestStandardErrorsCover(t *testing.T) {
	skipIfShort(t)
	for _, d := range []int{2, 5} {
		actual := repeatTrial(t, experiments.Trial{
			Kind: "sampling", Size: 2000, Lambda: 1, Estimators: []string{"S"}, Reference: experiments.Population,
			Measures: experiments.Measures{"dimension": d, "family": "gaussian", "shift": []float64{1}},
		}, 1000)
		covered := 0
		for k, e := range actual["cost_error"] {
			if e <= 1.96*actual["standard_error"][k] {
				covered++
			}
		}
		if t.Logf("d = %d: %d of 1000", d, covered); covered < 920 || covered > 980 {
			t.Errorf("d = %d: %d of 1000 intervals cover S_λ", d, covered)
		}
	}
}

// On a line the plug-in converges fast, which checks each family's truth; in d = 3 R does.
func TestFamiliesApproachTheirTruth(t *testing.T) {
	skipIfShort(t)
	for _, family := range []string{"arctan", "gaussian", "cube", "mixture", "skewed"} {
		for _, trial := range []experiments.Trial{
			{Size: 400_000, Estimators: []string{"plugin"}, Measures: experiments.Measures{"dimension": 1}},
			{Size: 6000, Estimators: []string{"R"}, Lambda: 0.05, Measures: experiments.Measures{"dimension": 3}},
		} {
			trial.Kind, trial.Measures["family"], trial.Measures["beta"], trial.Measures["shift"] = "sampling", family, 2.0, []float64{0.2}
			v := runTrial(t, trial)[0].Values
			if v["cost_error"] > 4*v["standard_error"]+0.1*v["truth"]*trial.Lambda/0.05 || v["potential_error"] > 0.01+trial.Lambda {
				t.Errorf("%s in d = %d: %v", family, trial.Measures.GetDimension(), v)
			}
		}
	}
}

func TestDebiasingLowersTheErrorOnTheCircle(t *testing.T) {
	skipIfShort(t)
	for m := 8; m <= 256; m *= 2 {
		least, best := slices.Repeat([]float64{math.Inf(1)}, 3), make([]float64, 3)
		for lambda := 0.1; lambda >= 1e-7; lambda /= math.Sqrt2 {
			trial := experiments.Trial{Kind: "torus", Measures: experiments.Measures{"dimension": 1}, Size: m, Lambda: lambda, Tolerance: 1e-9, Estimators: []string{"T", "S", "R"}}
			for k, row := range runTrial(t, trial) {
				if e := row.Values["potential_error"]; e < least[k] {
					least[k], best[k] = e, lambda
				}
			}
		}
		if max(least[1], least[2]) >= least[0] || min(best[1], best[2]) <= best[0] {
			t.Errorf("m = %d: T, S, R have the errors %v at λ = %v", m, least, best)
		}
	}
}

func ExampleRun() {
	rows, err := experiments.Run(context.Background(), experiments.Trial{
		Kind: "torus", Measures: experiments.Measures{"dimension": 1},
		Size: 8, Lambda: 0.05, Estimators: []string{"T", "S"},
	}, 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range rows {
		fmt.Printf("%s = %.5f, W₂² = %.5f\n", row.Estimator, row.Values["estimate"], row.Values["truth"])
	}
	// Output:
	// T = 0.07759, W₂² = 0.03339
	// S = 0.02548, W₂² = 0.03339
}

package plan_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/spec/spectest"
	"github.com/w2lab/w2lab/internal/table"
)

func TestSettingsKeepAllCellsApart(t *testing.T) {
	const sweep = "; [[sweep]]; n = [20, 40]; estimators = 'plugin'"
	for text, expected := range map[string]struct {
		settings  string
		cellCount int
	}{
		"measures = { dimension = 2, shift = [[1, 0], [0, 1]] }" + sweep:                          {"sweep d shift shift_vector n lambda", 4},
		"measures = { dimension = 2, shift = [[1], [1, 0], [-1]] }" + sweep:                       {"sweep d shift shift_vector n lambda", 6},
		"measures = { dimension = 2, shift = [[1, 0], [0, 2]] }" + sweep:                          {"sweep d shift n lambda", 4},
		"measures = { dimension = 2, family = ['arctan', 'cube'], beta = [1, 3] }" + sweep:        {"sweep d family beta n lambda", 6},
		"measures = { dimension = 4, intrinsic_dimension = 2, aspect_ratio = [1, 2] }" + sweep:    {"sweep d intrinsic_dimension aspect_ratio n lambda", 4},
		"measures = { dimension = 2, family = 'student', degrees_of_freedom = [3, 9] }" + sweep:   {"sweep d degrees_of_freedom n lambda", 4},
		"seed = { from = 1, to = 3 }; measures.dimension = 2" + sweep:                             {"sweep seed d n lambda", 6},
		"measures.dimension = 2" + sweep + "; n_nu = ['2*n', 40]":                                 {"sweep d n n_nu n_nu_rule lambda", 4},
		"measures.dimension = 2; [[sweep]]; n = 4; estimators = 'S'; lambda = [2, 'n/2', 'auto']": {"sweep d n lambda lambda_rule", 3},
		"kind = 'torus'; measures.warp = [0, 0.5]; [[sweep]]; m = 8":                              {"sweep d warp n m h lambda", 4},
	} {
		p := spectest.MustParse(t, text).Plan
		if actual := strings.Join(p.Settings, " "); actual != expected.settings || len(p.Cells) != expected.cellCount {
			t.Errorf("%s: got %d cells under %q, expected %+v", text, len(p.Cells), actual, expected)
		}
		if placeholder := p.GetPlaceholder(); placeholder.Summary.Len() != placeholder.Trials.Len() {
			t.Errorf("%s: the summary merges %d rows into %d", text, placeholder.Trials.Len(), placeholder.Summary.Len())
		}
		for _, name := range p.Settings {
			if _, ok := experiments.GetAxis(name); !ok {
				t.Errorf("the axis %s is not registered", name)
			}
		}
	}
}

func TestShiftsOfEqualLengthStayApart(t *testing.T) {
	summary := spectest.RunText(t, "realizations = 3; [measures]; dimension = 2; family = 'gaussian'; shift = [[1, 0], [0, 1]]; [[sweep]]; n = [20, 40]; estimators = 'plugin'").Summary
	if !slices.Equal(summary.Numbers(table.Realizations), []float64{3, 3, 3, 3}) || summary.At(2, "shift_vector").Text != "[0,1]" {
		t.Errorf("the summary is %v", summary)
	}
}

func TestSummaryAveragesAVaryingTruth(t *testing.T) {
	results := spectest.RunText(t, "realizations = 4; [measures]; dimension = 2; family = 'gaussian'; [[sweep]]; n = 30; lambda = 'auto'; reference = 'population'; estimators = 'T'")
	for _, column := range []string{table.Truth, table.Lambda} {
		mean, sd := stat.MeanStdDev(results.Trials.Numbers(column), nil)
		if spectest.AssertClose(t, column, results.Summary.At(0, column).Number, mean, 1e-14); sd < 1e-4 {
			t.Errorf("%s does not vary", column)
		}
	}
}

func TestSeedListRepeatsEachSeedAlone(t *testing.T) {
	const text = "realizations = 2; measures.dimension = 3; [[sweep]]; n = 10; estimators = 'S'"
	s := spectest.MustParse(t, text, "seed=[5, 0]")
	var expected []float64
	for _, override := range []string{"seed=5", "seed=0"} {
		expected = append(expected, spectest.RunSpec(t, spectest.MustParse(t, text, override)).Trials.Numbers("estimate")...)
	}
	trials := spectest.RunSpec(t, s).Trials
	if !slices.Equal(trials.Numbers("estimate"), expected) || !slices.Equal(trials.Numbers(table.Seed), []float64{5, 5, 0, 0}) || expected[0] == expected[2] {
		t.Errorf("got %v, expected the estimates %v", trials, expected)
	}
	if covariances := s.Plan.GetCovariances(); len(covariances) != 2 || *covariances[1].Seed != 0 {
		t.Errorf("the covariances are %v", covariances)
	}
}

func TestUnequalSizes(t *testing.T) {
	results := spectest.RunText(t, "realizations = 1; measures.dimension = 2; [[sweep]]; n = 10; n_nu = '2.5*n'; lambda = '1/n_nu'; estimators = 'S'; keep = 'samples'")
	muCount, nuCount := spectest.SelectCurve(results, "mu").Len(), spectest.SelectCurve(results, "nu").Len()
	if muCount != 10 || nuCount != 25 || results.Trials.At(0, table.SizeNu).Number != 25 || results.Trials.At(0, table.Lambda).Number != 0.04 {
		t.Errorf("got %d and %d points, and %v", muCount, nuCount, results.Trials)
	}
}

func TestRangesAreGeometric(t *testing.T) {
	w := spectest.MustParse(t, "measures.dimension = 2; [[sweep]]; n = { from = 10, to = 1e3, count = 5 }; lambda = { from = 1, to = 0.5, factor = 'sqrt(2)' }").Sweeps[0]
	if !slices.Equal(w.N, []int{10, 32, 100, 316, 1000}) || len(w.Lambda) != 3 || math.Abs(w.Lambda[1].Value-math.Sqrt2/2) > 1e-8 {
		t.Errorf("got n = %v and λ = %v", w.N, w.Lambda)
	}
}

func TestCommandsHaveTheirOwnCells(t *testing.T) {
	const text = "measures.dimension = 2; [[sweep]]; n = 5; lambda = [1, 2]; estimators = ['mine', 'T', 'plugin', 'S']; [[estimator]]; name = 'mine'; command = 'x'; uses_lambda = true"
	p := spectest.MustParse(t, text).Plan
	var actual []string
	for _, c := range p.Cells {
		if actual = append(actual, strings.Join(c.Estimators, "+")); (c.Command != nil) != (c.Estimators[0] == "mine") {
			t.Errorf("%s has the command %v", p.Describe(c), c.Command)
		}
	}
	if expected := []string{"mine", "T+S", "mine", "T+S", "plugin"}; !slices.Equal(actual, expected) {
		t.Errorf("got the cells %v, expected %v", actual, expected)
	}
	for override, expected := range map[string]bool{"estimator.mine.timeout='5s'": true, "estimator.mine.command=y": false, "seed=1": false} {
		if actual := p.HasSameCells(spectest.MustParse(t, text, override).Plan); actual != expected {
			t.Errorf("%s: HasSameCells is %v", override, actual)
		}
	}
}

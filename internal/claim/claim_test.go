package claim_test

import (
	"encoding/json"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
)

// pluginSpec and mixedSpec have their first claim key on line 6.
const (
	pluginSpec = "measures.dimension = 5; [[sweep]]; n = [100, 200, 400, 800, 1600]; estimators = 'plugin'; [[claim]]; "
	mixedSpec  = "measures = { dimension = 5, family = ['cube', 'gaussian'] }; " +
		"sweep = [{ name = 'a', n = [100, 200, 400, 800, 1600], lambda = [0.01, 0.1, 1], estimators = ['S', 'plugin'] },; " +
		"{ name = 'b', n = [3200, 6400], lambda = [0.01, 0.1, 1], estimators = ['S', 'plugin'] }]; ; [[claim]]; "
)

// referenceFiles hold n^(−0.4) times a factor.
var referenceFiles = map[string]string{
	"same.csv":    "estimator,n,quantity,value\nplugin,100,cost_error,0.1585\nplugin,400,cost_error,0.091\nplugin,5000,cost_error,0.033\n",
	"near.csv":    "estimator,n,quantity,value\nplugin,100,cost_error,0.19\nplugin,400,cost_error,0.076\n",
	"far.csv":     "estimator,n,quantity,value\nplugin,100,cost_error,0.206\nplugin,400,cost_error,0.07\n",
	"other-n.csv": "estimator,n,quantity,value\nplugin,150,cost_error,0.13\n",
	"other-y.csv": "estimator,n,quantity,value\nplugin,100,potential_error,0.13\n",
	"unknown.csv": "estimator,size,quantity,value\nplugin,100,cost_error,0.13\n",
	"typo-1.csv":  "estimator,quantity,value\nplugin,Cost error,1\nplugn,cost_error,1\n",
	"typo-2.csv":  "estimator,quantity,value\nPlug-in,estimate - truth,1\nplugin,cost_eror,1\n",
	"mixed.csv": "estimator,n,lambda,quantity,value\nS,100,best,cost_error,0.08\nS,200,best,cost_error,0.06\nS,100,1,cost_error,0.24\n" +
		"plugin,100,,cost_error,0.16\nS,100,best,estimate,1\nS,3200,best,cost_error,0.03\n",
}

func parseSpec(text string) (*spec.Spec, error) {
	source := spec.Source{ReadFile: func(name string) ([]byte, error) {
		if content, exists := referenceFiles[name]; exists {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}}
	return source.Parse("a.toml", []byte(strings.ReplaceAll(text, "; ", "\n")), spec.Changes{})
}

// getSyntheticFactor multiplies the error n^(−0.4): by 0.5 + |log₁₀(λ/0.1)| for S, by 3 for Gaussians, and by a seed below 100.
func getSyntheticFactor(cell plan.Cell, estimator string) float64 {
	factor := 1.0
	if estimator == "S" {
		factor = 0.5 + math.Abs(math.Log10(cell.Lambda/0.1))
	}
	if cell.Measures["family"] == "gaussian" {
		factor *= 3
	}
	if cell.Seed < 100 {
		factor *= float64(cell.Seed)
	}
	return factor
}

// checkSyntheticSpec decides a spec's claims on synthetic errors with 5% of noise.
func checkSyntheticSpec(s *spec.Spec) ([]claim.Verdict, error) {
	random := rand.New(rand.NewPCG(1, 1))
	return claim.Check(s, s.Plan.Tables(func(index, _ int) (rows []experiments.Row) {
		cell := s.Plan.Cells[index]
		for _, estimator := range cell.Estimators {
			costError := getSyntheticFactor(cell, estimator) * math.Pow(float64(cell.Size), -0.4) * (1 + 0.05*random.NormFloat64())
			values := map[string]float64{"estimate": 1 + costError, "truth": 1, "cost_error": costError, "potential_error": cell.Lambda}
			rows = append(rows, experiments.Row{Estimator: estimator, Lambda: cell.Lambda, Values: values})
		}
		return rows
	}))
}

func checkSyntheticText(text string) ([]claim.Verdict, error) {
	s, err := parseSpec(text)
	if err != nil {
		return nil, err
	}
	return checkSyntheticSpec(s)
}

// assertOutcomes compares each verdict with "holds", "fails", or a part of the reason of an inconclusive one.
func assertOutcomes(t *testing.T, input string, verdicts []claim.Verdict, err error, expected ...string) {
	t.Helper()
	if err != nil || !slices.EqualFunc(verdicts, expected, func(v claim.Verdict, outcome string) bool {
		if outcome == claim.Holds || outcome == claim.Fails {
			return v.Verdict == outcome && v.Reason == ""
		}
		return v.Verdict == claim.Inconclusive && strings.Contains(v.Reason, outcome)
	}) {
		encoded, _ := json.Marshal(verdicts)
		t.Errorf("%s: got %s and the error %v, expected %q", input, encoded, err, expected)
	}
}

func TestVerdictsOfEachType(t *testing.T) {
	for keys, expected := range map[string]string{
		`exponent = "-2/d"`:                                     claim.Holds,
		`exponent = -0.2`:                                       claim.Holds,
		`exponent = -0.5`:                                       claim.Fails,
		`exponent = -0.45`:                                      "straddles",
		`exponent = -0.2; direction = "shrinks"`:                claim.Fails,
		`exponent = -0.4; relation = "equal"`:                   claim.Holds,
		`exponent = -0.2; relation = "equal"`:                   claim.Fails,
		`exponent = -0.3; relation = "faster"`:                  claim.Holds,
		`exponent = -0.4; relation = "faster"`:                  claim.Fails,
		`exponent = -0.5; divide = "n^0.1"`:                     claim.Holds,
		`exponent = -0.4; from = 400`:                           "only 3 points",
		`exponent = -0.1; y = "estimate - 1.09"`:                "changes sign",
		`exponent = -0.4; y = "truth - estimate"`:               claim.Holds,
		`exponent = -0.1; y = "cost_error_sd"`:                  claim.Holds,
		`exponent = -0.9; y = "cost_error_sd"`:                  claim.Fails,
		`exponent = -0.1; y = "sqrt(cost_error - 0.052)"`:       "no value",
		`upper = "2*n^(-0.4)"; lower = 0`:                       claim.Holds,
		`upper = "n^(-0.4)"`:                                    claim.Fails,
		`lower = 0.1`:                                           claim.Fails,
		`lower = 0`:                                             "cannot fail",
		`upper = "log(-n)"`:                                     "no value",
		`upper = 1; y = "sqrt(-cost_error)"`:                    "no value",
		`y = "cost_error_mean"; upper = "1.05*n^(-0.4)"`:        claim.Holds,
		`y = "estimate"; equals = "1 + n^(-0.4)"; within = 0.1`: claim.Holds,
		`y = "estimate"; equals = "1"; within = 0.01`:           claim.Fails,
		`tail = "2*exp(-100*n^0.8*t^2)"`:                        claim.Holds,
		`tail = "2*exp(-n*t^2)"`:                                "cannot fail",
		`tail = "0.99"`:                                         "cannot fail",
		`tail = "2*exp(-1e5*n*t^2)"`:                            claim.Fails,
		`reference_values = "same.csv"`:                         claim.Holds,
		`reference_values = "near.csv"`:                         claim.Holds, // a factor 1.2
		`reference_values = "far.csv"`:                          claim.Fails, // a factor 1.3
	} {
		verdicts, err := checkSyntheticText(pluginSpec + keys)
		assertOutcomes(t, keys, verdicts, err, expected)
	}
}

func TestBestAverageAndRelativeTo(t *testing.T) {
	const cubeS = "sweep = 'a'; estimator = 'S'; where = { family = 'cube' }; "
	for keys, expected := range map[string]string{
		cubeS + "best = 'lambda'; exponent = -0.4":                                         claim.Holds,
		cubeS + "best = 'lambda'; best_by = 'potential_error'; exponent = -0.4":            "best λ by potential_error lies at the edge",
		cubeS + "upper = '0.7*n^(-0.4)'":                                                   claim.Fails,
		cubeS + "best = 'lambda'; upper = '0.7*n^(-0.4)'":                                  claim.Holds,
		cubeS + "best = 'lambda'; x = 'lambda'; upper = '0.7*n^(-0.4)'":                    claim.Holds,
		cubeS + "equals = '0.5*n^(-0.4)'; within = 0.02":                                   claim.Fails,
		cubeS + "best = 'lambda'; equals = '0.5*n^(-0.4)'; within = 0.02":                  claim.Holds,
		cubeS + "tail = '2*exp(-400*n^0.8*t^2)'":                                           claim.Fails,
		cubeS + "best = 'lambda'; tail = '2*exp(-400*n^0.8*t^2)'":                          claim.Holds,
		cubeS + "best = 'lambda'; reference_values = 'mixed.csv'":                          claim.Holds,
		cubeS + "best = 'lambda'; relative_to = 'plugin'; equals = 0.5; within = 0.03":     claim.Holds,
		cubeS + "relative_to = 'plugin'; upper = 1":                                        claim.Fails,
		"estimator = 'plugin'; average = 'family'; equals = '2*n^(-0.4)'; within = 0.01":   claim.Holds,
		"estimator = 'plugin'; average = 'family'; upper = '1.9*n^(-0.4)'":                 claim.Fails,
		"best = 'lambda'; average = 'family'; relative_to = 'S'; equals = 2; within = 0.1": claim.Holds,
	} {
		verdicts, err := checkSyntheticText(mixedSpec + keys)
		assertOutcomes(t, keys, verdicts, err, expected)
		if len(verdicts) == 1 && verdicts[0].Series == "S" && strings.Contains(keys, "best =") && !strings.HasPrefix(verdicts[0].Best, "best λ by ") {
			t.Errorf("%s: best is %q, expected the column that chose it", keys, verdicts[0].Best)
		}
	}
}

func TestSeedsMustAgree(t *testing.T) {
	for keys, expected := range map[string][]string{
		"upper = '4*n^(-0.4)'":                              {claim.Holds},
		"upper = '2.5*n^(-0.4)'":                            {"holds in 2 of 3 seeds (fails with seed = 3)"},
		"upper = '0.5*n^(-0.4)'":                            {claim.Fails},
		"upper = '2.5*n^(-0.4)'; by = 'seed'":               {claim.Holds, claim.Holds, claim.Fails},
		"upper = '2.5*n^(-0.4)'; where = { seed = [1, 2] }": {claim.Holds},
		"exponent = -0.4":                                   {claim.Holds},
		"reference_values = 'same.csv'":                     {"holds in 1 of 3 seeds"},
	} {
		verdicts, err := checkSyntheticText("seed = [1, 2, 3]; " + pluginSpec + keys)
		assertOutcomes(t, keys, verdicts, err, expected...)
	}
}

func TestInvalidClaimsAreRejectedWithTheirLine(t *testing.T) {
	for keys, expected := range map[string]string{
		"reference_values = 'absent.csv'":                       `a.toml:6: claim 1: the file "absent.csv" does not exist`,
		"reference_values = 'unknown.csv'":                      `a.toml:6: claim 1: unknown.csv:1: unknown column "size"`,
		"reference_values = 'other-y.csv'":                      "a.toml:6: claim 1: other-y.csv:2: this row matches no",
		"reference_values = 'other-n.csv'":                      "a.toml:6: claim 1: other-n.csv matches no selected row",
		"reference_values = 'typo-1.csv'":                       `a.toml:6: claim 1: typo-1.csv:3: unknown estimator "plugn"`,
		"reference_values = 'typo-2.csv'":                       `a.toml:6: claim 1: typo-2.csv:3: unknown quantity "cost_eror"`,
		"exponent = '-1/n'":                                     "a.toml:6: claim 1: exponent must be constant along n",
		"exponnent = 1":                                         `a.toml:6: unknown key "exponnent"`,
		"exponent = 1; upper = 1":                               "a.toml:5: a claim has exactly one",
		"upper = 1; best_by = 'cost_error'":                     "a.toml:7: claim 1: best_by needs",
		"upper = 1; best = 'lambda'; by = 'lambda'":             "a.toml:7: best has no effect",
		"upper = 1; best = 'estimate'":                          "a.toml:7: claim 1: best must name a setting",
		"upper = 1; average = 'd'":                              "a.toml:7: claim 1: average has no effect",
		"upper = 1; relative_to = 'S'":                          "a.toml:7: claim 1: relative_to",
		"tail = 1; y = 'estimate_mean'":                         "a.toml:7: claim 1: a tail needs y in each realization",
		"exponent = 1; relation = 'equal'; direction = 'grows'": "a.toml:8: claim 1: direction has no effect",
	} {
		_, err := checkSyntheticText(pluginSpec + keys)
		spectest.AssertError(t, keys, err, expected)
	}
}

// getKeyNames returns the keys of a claim's definition.
func getKeyNames(definition spec.ClaimDefinition) (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(definition).Elem()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestEveryKeyHasAnEffectOrIsRejected(t *testing.T) {
	common := map[string]string{"sweep": "'a'", "estimator": "'S'", "where": "{ family = 'cube' }", "best": "'lambda'"}
	alternatives := map[string]string{
		"name": "'z'", "statement": "'z'", "source": "'paper'", "expect": "'fails'", "note": "'z'",
		"sweep": "['a', 'b']", "estimator": "'plugin'", "where": "{ family = 'gaussian' }", "by": "'family'", "best": "'family'",
		"best_by": "'potential_error'", "x": "'d'", "y": "'estimate'", "from": "200", "to": "100",
		"exponent": "-1", "relation": "'equal'", "divide": "'n'", "direction": "'shrinks'", "lower": "0.01", "upper": "0.5",
		"equals": "0.5", "within": "0.25", "average": "'n'", "relative_to": "'plugin'", "tail": "'exp(-t)'", "reference_values": "'same.csv'",
	}
	formatClaim := func(keys map[string]string, lastKey, lastValue string) string {
		text := mixedSpec
		for _, source := range []map[string]string{common, keys} {
			for key, value := range source {
				if key != lastKey {
					text += key + " = " + value + "; "
				}
			}
		}
		return text + lastKey + " = " + lastValue
	}
	for _, keys := range []map[string]string{
		{"exponent": "-0.4"}, {"upper": "1"}, {"equals": "0", "within": "1"}, {"tail": "'exp(-100*t)'"}, {"reference_values": "'mixed.csv'"},
	} {
		s, err := parseSpec(formatClaim(keys, "note", "''"))
		if err != nil {
			t.Fatal(err)
		}
		original, err := checkSyntheticSpec(s)
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range getKeyNames(s.Claims[0].Definition) {
			if alternatives[key] == "" {
				t.Errorf("the key %s of the type %s has no test value", key, s.Claims[0].TypeName)
			}
		}
		for key, value := range alternatives {
			verdicts, err := checkSyntheticText(formatClaim(keys, key, value))
			if err != nil && !strings.HasPrefix(err.Error(), "a.toml:") || err == nil && reflect.DeepEqual(verdicts, original) {
				t.Errorf("%s = %s in a claim of the type %s: no effect, or an error without a line: %v", key, value, s.Claims[0].TypeName, err)
			}
		}
	}
}

func TestStoredSpecKeepsKeysThatFormat1Ignored(t *testing.T) {
	const stored = `{"measures": {"dimension": 5}, "sweep": [{"n": [100, 200, 400, 800], "estimators": ["plugin"]}], "claim": [
		{"exponent": "-0.4", "within": "1", "y": "cost_error // the default"}, {"upper": "1", "best": "nothing"}]}`
	s, err := spec.FromJSON("run.json", "a", []byte(stored), spec.Changes{})
	if err != nil {
		t.Fatal(err)
	}
	verdicts, err := checkSyntheticSpec(s)
	assertOutcomes(t, stored, verdicts, err, claim.Holds, claim.Holds)
}

func TestStoredSpecKeepsItsReferenceValues(t *testing.T) {
	s, err := parseSpec(pluginSpec + "reference_values = 'far.csv'")
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(s)
	if s, err = spec.FromJSON("run.json", "a", encoded, spec.Changes{}); err != nil {
		t.Fatal(err)
	}
	verdicts, err := checkSyntheticSpec(s)
	assertOutcomes(t, string(encoded), verdicts, err, claim.Fails)
}

func TestVerdictsOnComputedTables(t *testing.T) {
	for name, expected := range map[string][]string{
		"best-at-edge":         {"edge of its range"},
		"best-in-a-bound":      {claim.Holds, claim.Holds},
		"rows-without-a-value": {"no value", "no value", claim.Holds},
		"growth-in-d":          {claim.Fails, claim.Holds},
		"signed-y":             {"noise of zero"},
		"two-shifts":           {claim.Holds, claim.Holds},
	} {
		content, err := os.ReadFile("testdata/" + name + ".toml")
		if err != nil {
			t.Fatal(err)
		}
		s := spectest.MustParse(t, string(content))
		verdicts, err := claim.Check(s, spectest.RunSpec(t, s))
		assertOutcomes(t, name, verdicts, err, expected...)
		if name == "signed-y" && err == nil { // the mean of |y| would give −0.51
			spectest.AssertClose(t, "the slope of the mean", *verdicts[0].Slope, -0.85, 0.01)
		}
	}
}

// This false claim takes the plots' λ = 1 for the λ of the formulas.
func TestFigure2ReproducesOnlyAtHalfThePlottedLambda(t *testing.T) {
	published, err := os.ReadFile("../../configs/figure2-left.csv")
	if err != nil {
		t.Fatal(err)
	}
	for lambda, expected := range map[string]string{"0.5": claim.Holds, "1": claim.Fails} {
		source := spec.Source{ReadFile: func(string) ([]byte, error) {
			return []byte(strings.ReplaceAll(string(published), ",0.5,", ","+lambda+",")), nil
		}}
		text := "realizations = 10\nmeasures.dimension = 5\n[[sweep]]\nn = [500, 1000]\nestimators = ['T', 'S', 'R']\nlambda = " + lambda +
			"\n[[claim]]\ny = 'potential_error'\nreference_values = 'published.csv'"
		s, err := source.Parse("a.toml", []byte(text), spec.Changes{})
		if err != nil {
			t.Fatal(err)
		}
		verdicts, err := claim.Check(s, spectest.RunSpec(t, s))
		assertOutcomes(t, "lambda = "+lambda, verdicts, err, expected, expected, expected)
	}
}

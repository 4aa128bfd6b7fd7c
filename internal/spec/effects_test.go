package spec_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
	"github.com/w2lab/w2lab/internal/table"
)

// testValues has values other than the default for every key that decides what is computed.
var testValues = map[string][]string{
	"seed": {"7"}, "realizations": {"3"},

	"measures.dimension": {"3"}, "measures.intrinsic_dimension": {"1"}, "measures.pair": {"'same'"}, "measures.family": {"'student'", "'cube'"},
	"measures.beta": {"0.7"}, "measures.degrees_of_freedom": {"3"}, "measures.shift": {"1"}, "measures.aspect_ratio": {"0.05"},
	"measures.covariance_mu": {"[[2, 0], [0, 1]]"}, "measures.covariance_nu": {"[[3, 0], [0, 1]]"},
	"measures.warp": {"0.3"}, "measures.mu": {"'3 + sin(2*pi*x)'"}, "measures.nu": {"[{ weight = 1 }]"},
	"measures.x": {"'b.csv'"}, "measures.y": {"'a.csv'"}, "measures.truth": {"2"}, "measures.columns": {"'u'"}, "measures.exclude": {"1"},
	"measures.delimiter": {"'tab'"}, "measures.decimal": {"','"}, "measures.header": {"false"}, "measures.skip_rows": {"'0:1'"},

	"sweep.name": {"'other'"}, "sweep.n": {"9"}, "sweep.n_nu": {"'n + 2'"}, "sweep.m": {"7"}, "sweep.closed_form": {"true"},
	"sweep.lambda": {"0.03"}, "sweep.estimators": {"'R'"}, "sweep.realizations": {"3"}, "sweep.tolerance": {"0.5"},
	"sweep.reference": {"'population'", "'heat_kernel'"}, "sweep.measures": {"{ dimension = 3 }"},
	"sweep.keep": {"'constants'", "'plugin'", "'history'", "'law'", "'densities'", "'samples'", "'potentials'"},
}

// Other tests cover these keys: timed changes only the seconds, and drop_missing only files with empty cells.
var untestedKeys = []string{"sweep.timed", "measures.drop_missing"}

func TestEveryKeyHasATestValue(t *testing.T) {
	var keys []string
	for field := range reflect.TypeFor[plan.Sweep]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, "sweep."+name)
	}
	for _, kind := range experiments.GetKinds() {
		for _, key := range kind.GetKeys() {
			keys = append(keys, "measures."+key.Name)
		}
		for _, name := range kind.GetExtraNames() {
			if !slices.Contains(testValues["sweep.keep"], "'"+name+"'") {
				t.Errorf("testValues lacks keep = %q", name)
			}
		}
	}
	for _, key := range keys {
		if testValues[key] == nil && !slices.Contains(untestedKeys, key) {
			t.Errorf("testValues lacks %s", key)
		}
	}
}

// getBaseSpecs returns small valid specs of every kind and family, as dotted keys.
func getBaseSpecs() (bases []map[string]string) {
	add := func(keys ...string) {
		base := map[string]string{"sweep.estimators": "'S'"}
		for pair := range slices.Chunk(keys, 2) {
			base[pair[0]] = pair[1]
		}
		bases = append(bases, base)
	}
	samples := []string{"realizations", "1", "measures.dimension", "2", "sweep.n", "12"}
	for _, family := range experiments.GetFamilies() {
		add(append(samples, "measures.family", "'"+family.Name+"'")...)
		add(append(samples, "measures.family", "'"+family.Name+"'", "measures.pair", "'same'")...)
	}
	add(append(samples, "sweep.estimators", "'plugin'", "measures.family", "'gaussian'")...)
	closedForm := []string{"measures.dimension", "2", "measures.family", "'gaussian'", "sweep.closed_form", "true"}
	add(closedForm...)
	add(append(closedForm, "measures.covariance_mu", "[[1, 0], [0, 1]]", "measures.covariance_nu", "[[1, 0], [0, 2]]")...)
	torus := []string{"kind", "'torus'", "sweep.m", "6", "sweep.lambda", "0.02"}
	add(torus...)
	add(append(torus, "measures.pair", "'same'", "sweep.estimators", "'T'")...)
	add(append(torus, "measures.warp", "0.5", "measures.nu", "'2 + cos(2*pi*x)'")...)
	add("kind", "'torus'", "sweep.m", "6", "sweep.estimators", "'plugin'")
	add("kind", "'data'", "realizations", "1", "measures.x", "'a.csv'", "measures.y", "'b.csv'", "sweep.n", "6")
	return bases
}

func formatKeys(keys map[string]string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		lines = append(lines, key+" = "+keys[key])
	}
	return lines
}

// formatResults returns the tables without the seconds. A setting's column counts only by its effect, but for the sweep's name.
func formatResults(t *testing.T, s *spec.Spec) string {
	results := spectest.RunSpec(t, s)
	return fmt.Sprint(results.Trials.Select(append([]string{table.Sweep}, s.Plan.Results...)...).Rows, results.Curves.Numbers("value"))
}

func TestEveryKeyHasAnEffectOrIsRejected(t *testing.T) {
	directory := t.TempDir()
	for name, text := range map[string]string{
		"a.csv": "u,v\n0.5,1\n2.5,3\n4.5,1\n1.5,7\n3.5,2\n9.5,4\n2.5,8\n6.5,6\n7.5,3\n",
		"b.csv": "u,v\n1.5,2\n3.5,5\n0.5,9\n8.5,1\n5.5,5\n2.5,2\n7.5,8\n4.5,4\n6.5,0\n",
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	parse := func(keys map[string]string) (*spec.Spec, error) {
		return spec.Source{Directory: directory}.Parse("a.toml", []byte(strings.Join(formatKeys(keys), "\n")), spec.Changes{})
	}
	effectCounts := map[string]int{}
	for _, base := range getBaseSpecs() {
		s, err := parse(base)
		if err != nil {
			t.Fatalf("%v: %v", base, err)
		}
		baseResults := formatResults(t, s)
		for key, values := range testValues {
			for _, value := range values {
				if base[key] == value {
					continue
				}
				changed := maps.Clone(base)
				changed[key] = value
				s, err := parse(changed)
				if err != nil {
					spectest.AssertError(t, fmt.Sprint(changed), err, "a.toml:")
					if !strings.ContainsAny(strings.TrimPrefix(err.Error(), "a.toml:")[:1], "123456789") {
						t.Errorf("%v: the error has no line: %v", changed, err)
					}
					continue
				}
				effectCounts[key]++
				if formatResults(t, s) == baseResults {
					t.Errorf("%s = %s is accepted and has no effect on %v", key, value, base)
				}
			}
		}
	}
	// A wrong delimiter, decimal mark or header makes these files unreadable, which is their effect. closed_form excludes n.
	for key := range testValues {
		if effectCounts[key] == 0 && !slices.Contains([]string{"measures.delimiter", "measures.decimal", "measures.header", "sweep.closed_form"}, key) {
			t.Errorf("%s was never accepted", key)
		}
	}
}

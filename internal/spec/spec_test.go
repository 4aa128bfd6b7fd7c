package spec_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/spec/spectest"
)

const validSpec = "[measures]\ndimension = 2\n\n[[sweep]]\nn = [10000]\nlambda = [1.0]\nestimators = [\"S\"]\n"

// getResolvedJSON also checks that the resolved spec reads back unchanged, from JSON and from TOML.
func getResolvedJSON(t *testing.T, s *spec.Spec) string {
	t.Helper()
	resolved, _ := json.Marshal(s)
	stored, err := spec.FromJSON("run.json", "a", resolved, spec.Changes{})
	if err != nil {
		t.Fatalf("%s: %v", resolved, err)
	}
	if actual, _ := json.Marshal(stored); string(actual) != string(resolved) || !stored.Plan.HasSameCells(s.Plan) {
		t.Errorf("%s reads back as %s", resolved, actual)
	}
	text, err := stored.EncodeTOML()
	if err != nil {
		t.Fatal(err)
	}
	if exported, err := spec.Parse("a.toml", text, spec.Changes{}); err != nil || !exported.Plan.HasSameCells(s.Plan) {
		t.Errorf("the export has other cells, or the error %v:\n%s", err, text)
	}
	return string(resolved)
}

func TestEquivalentSpellingsResolveEqually(t *testing.T) {
	expected := getResolvedJSON(t, spectest.MustParse(t, validSpec))
	for _, pair := range [][2]string{
		{"[measures]", "\ufeff[measures]"}, {"\n", "\r\n"}, {"[10000]", "1e4"}, {"[10000]", "10_000"}, {"[1.0]", "1"},
		{`["S"]`, `"s"`}, {"[[sweep]]", "[sweep]"}, {"[10000]", "{ from = 1e4, to = 1e4, count = 1 }"},
		{"[10000]", "[1e4, 10000]"}, {"= 2", "= [2, 2.0]"}, {"[measures]", "seed = [2020]\n[measures]"},
	} {
		if actual := getResolvedJSON(t, spectest.MustParse(t, strings.ReplaceAll(validSpec, pair[0], pair[1]))); actual != expected {
			t.Errorf("%q: got %s, expected %s", pair[1], actual, expected)
		}
	}
	changed := strings.NewReplacer("10000", "5", "= 2", "= 3", `"S"`, `"T"`).Replace(validSpec)
	if actual := getResolvedJSON(t, spectest.MustParse(t, changed, "sweep.main.n=[1e4]", "measures.dimension=2", "sweep.estimators=S")); actual != expected {
		t.Errorf("--set: got %s, expected %s", actual, expected)
	}
}

func TestInvalidSpecsNameTheirLine(t *testing.T) {
	const torus, command = "kind = 'torus'; [[sweep]]; m = 8; [measures]; ", `["S", "mine"]; [[estimator]]; `
	for _, c := range [][3]string{
		{"lambda", "lamda", `a.toml:6: unknown key "lamda"; did you mean "lambda"?`},
		{"lambda", "Lambda", `a.toml:6: unknown key "Lambda"; did you mean "lambda"?`},
		{`"S"`, `"plugn"`, `a.toml:7: estimators cannot be "plugn"; did you mean "plugin"?`},
		{"10000", "0", "a.toml:5: n must be greater than 0"},
		{"10000", "2.5", "a.toml:5: n must be a whole number"},
		{"10000", "1e12", "a.toml:5: n = 1e+12 is beyond the limit"},
		{"10000", "{ from = 10, to = 100, count = 1 }", "a.toml:5: with count = 1, to has no effect"},
		{"10000", strings.Repeat("{ from = 1, to = 9, count = 1e4 }, ", 101), "a.toml:5: the ranges of the spec have over"},
		{"1.0", "0", "a.toml:6: lambda must be greater than 0"},
		{"1.0", "nan", "a.toml:6: lambda must be a finite number"},
		{"1.0", `"1 - n"`, "a.toml:6: the formula"},
		{"1.0", `"2 * k"`, `a.toml:6: the formula "2 * k" uses k`},
		{"1.0", `"n//2"`, `a.toml:6: cannot read the formula "n//2": // is not an operator`},
		{"lambda = [1.0]", `n_nu = "n - 1e4"`, "a.toml:6: the formula \"n - 1e4\" gives n_nu = 0"},
		{"lambda = [1.0]", `n_nu = "auto"`, "a.toml:6: the formula \"auto\" uses auto"},
		{"= 2\n", "= 2; covariance_mu = [[1, 2], [2, 1]]", "a.toml:3: the covariance is not positive definite"},
		{"= 2\n", "= 2; covariance_mu = [[1]]", "a.toml:3: covariance_mu has 1 rows, and the dimension is 2"},
		{"= 2\n", "= 2; family = 'cube'; covariance_nu = [[0.5, 0], [0, 0.5]]", "a.toml:4: in the cube family"},
		{"= 2\n", "= 2; family = ['gaussian', 'cube']; covariance_nu = [[1, 0], [0, 1]]", "a.toml:4: in the cube family"},
		{"= 2\n", "= 2; beta = -1", "a.toml:3: β is -1"},
		{"= 2\n", "= 2; family = 'student'; degrees_of_freedom = [3, 2]", "a.toml:4: the degrees of freedom are 2"},
		{"= 2\n", "= 2; intrinsic_dimension = 3", "a.toml:3: intrinsic_dimension = 3 is above dimension = 2"},
		{"= 2\n", "= 2; aspect_ratio = 0", "a.toml:3: aspect_ratio is 0"},
		{"= 2\n", "= 1000; aspect_ratio = 0.001", "a.toml:3: in dimension 1000, aspect_ratio must be at least 0.01"},
		{"= 2\n", "= 2; aspect_ratio = 2; [[sweep]]; n = 5; keep = 'law'", "a.toml:6: μ has a singular covariance"},
		{"= 2\n", "= 2; warp = 0.5", `a.toml:3: kind = "sampling" has no warp`},
		{"= 2", "= 0", "a.toml:2: the dimension is 0"},
		{"= 2", "= ", "a.toml:2:"},
		{"dimension = 2", "", "the spec has no dimension"},
		{"[measures]", "seed = -1; [measures]", "a.toml:1: seed must be 0 or more"},
		{"[measures]", "seed = { from = 3, to = 1 }; [measures]", "a.toml:1: a range of seeds"},
		{"[measures]", "realizations = 1e9; [measures]", "the limit is 5000000"},
		{"[measures]", "derived = { a = 'b' }; [measures]", `a.toml:1: the key "derived" is reserved`},
		{"[measures]", "estimator = 'S'; [measures]", "a.toml:1: [[estimator]] declares a command"},
		{`["S"]`, command + "name = 'mine'", "a.toml:8: estimator 1: the estimator needs a program"},
		{`["S"]`, command + "name = 'Plug-in'; command = 'x'", "a.toml:9: estimator 1: there is already an estimator"},
		{`["S"]`, command + "name = 'mine'; command = 'x'; timeout = 30", "a.toml:11: timeout must be a positive duration"},
		{`["S"]`, `"S"; [[estimator]]; name = 'mine'; command = 'x'`, `a.toml:8: no sweep runs the estimator "mine"`},
		{validSpec, torus + "mu = [{ weight = -1 }]", "a.toml:5: component 1 has the weight -1"},
		{validSpec, torus + "nu = [{ weight = 1, concentration = 500 }]", "a.toml:5: nu: the true transport cannot be computed"},
		{validSpec, torus + "warp = 1", "a.toml:5: the warp is 1"},
		{validSpec, torus + "mu = '1 + 2*cos(2*pi*x)'", "a.toml:5: mu: the density is negative"},
		{validSpec, torus + "mu = '1 + x'", "a.toml:5: mu: the density is not periodic"},
		{validSpec, torus + "nu = '1 + abs(sin(2*pi*x))'", "a.toml:5: nu: the true transport cannot be computed accurately: the density is too rough"},
		{validSpec, torus + "mu = '1 + y'", "a.toml:5: mu: the formula \"1 + y\" uses y"},
	} {
		_, err := spectest.Parse(strings.Replace(validSpec, c[0], c[1], 1))
		spectest.AssertError(t, c[1], err, c[2])
	}
}

func TestOverridesAndKeysWithoutEffect(t *testing.T) {
	const text = "realizations = 5; [measures]; dimension = 2; beta = 3; [[sweep]]; n = 10; lambda = 0.1; realizations = 2"
	spectest.MustParse(t, text, "measures.family=gaussian", "sweep.estimators=plugin")
	for override, expected := range map[string]string{
		"measures.degrees_of_freedom=3": `--set measures.degrees_of_freedom=3: degrees_of_freedom has no effect here: it needs family = "student"`,
		"realizations=7":                "--set realizations=7: realizations has no effect, since every sweep has its own",
	} {
		_, err := spectest.Parse(text, override)
		spectest.AssertError(t, override, err, expected)
	}
	_, err := spectest.Parse(text+"; estimators = 'plugin'", "seed=1")
	spectest.AssertError(t, "an unrelated override", err, "a.toml:7: lambda has no effect")
}

// Commit c6b6210 wrote these specs, each with keys that are now rejected.
func TestFormat1SpecsLoad(t *testing.T) {
	for name, expected := range map[string]string{
		"sampling": `sweep "main", d = 2, n = 10, lambda = 10, lambda_rule = n//2`,
		"torus":    `sweep "main", d = 1, n = 8, m = 8`,
	} {
		content, err := os.ReadFile(filepath.Join("testdata", "format1-"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		s, err := spec.FromJSON("run.json", name, content, spec.Changes{})
		if err != nil {
			t.Fatal(err)
		}
		if actual := s.Plan.Describe(s.Plan.Cells[0]); !strings.HasPrefix(actual, expected) {
			t.Errorf("the first cell is %s, expected %s", actual, expected)
		}
		spectest.RunSpec(t, s)
		if name == "torus" {
			text, _ := s.EncodeTOML()
			spectest.MustParse(t, string(text))
		}
	}
}

func countAllocatedBytes(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func getManySweeps(count int) string {
	return "measures.dimension = 2\n" + strings.Repeat("[[sweep]]\nn = 10\nmeasures = { shift = 1 }\n", count)
}

func TestLoadingAllocatesLinearly(t *testing.T) {
	getManyShifts := func(count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "[%d, 1], ", i)
		}
		return "[[sweep]]\nn = 10\n[measures]\ndimension = 2\nshift = [" + text.String() + "]"
	}
	for _, getText := range []func(int) string{getManySweeps, getManyShifts} {
		small := countAllocatedBytes(func() { spectest.MustParse(t, getText(500)) })
		large := countAllocatedBytes(func() { spectest.MustParse(t, getText(2000)) })
		if large > 5*small {
			t.Errorf("4 times the spec allocates %.1f times the bytes", large/small)
		}
	}
}

func TestLoadingDrawsNoCovariance(t *testing.T) {
	const matrixBytes = 8 * 1000 * 1000
	if bytes := countAllocatedBytes(func() {
		s := spectest.MustParse(t, "measures.dimension = 1000; [[sweep]]; n = 5")
		s.Plan.GetPlaceholder()
		s.Plan.Cells[0].EstimateMemory()
	}); bytes > matrixBytes/8 {
		t.Errorf("loading allocated %.0f bytes, and a covariance has %d", bytes, matrixBytes)
	}
}

func TestQuickShrinksAllSizes(t *testing.T) {
	s, err := spec.Parse("a.toml", []byte("measures.dimension = 2\n[[sweep]]\nn = [100, 1e4]\nn_nu = 36e4\nestimators = 'S'"), spec.Changes{Quick: true})
	if err != nil {
		t.Fatal(err)
	}
	if c := s.Plan.Cells[1]; c.Size != 100 || c.SizeNu != 600 || c.Realizations != 3 || s.Name != "a-quick" {
		t.Errorf("%s has the cell %+v", s.Name, c)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{2000, 4000, 40_000} {
		text := getManySweeps(count)
		b.Run(fmt.Sprint(count, "sweeps"), func(b *testing.B) {
			for b.Loop() {
				spectest.MustParse(b, text)
			}
		})
	}
}

func BenchmarkTinyTrials(b *testing.B) {
	s := spectest.MustParse(b, "realizations = 1000; measures.dimension = 5; [[sweep]]; n = 10")
	for b.Loop() {
		spectest.RunSpec(b, s)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(validSpec, "sweep.main.lambda=\"n^(-1/d)\"")
	f.Add(validSpec+"n_nu = '2*n'\n[[panel]]\nwhere = { n = 1e4 }\n[[claim]]\nexponent = '-2/d'", "claim.1.from=3")
	f.Add("kind = 'torus'\nmeasures.mu = '2 + cos(2*pi*x)'\nsweep.m = 4", "seed={from=1,to=2}")
	f.Fuzz(func(t *testing.T, text, override string) {
		source := spec.Source{ResolvePath: func(string) string { return "" }}
		s, err := source.Parse("a.toml", []byte(text), spec.Changes{Set: []string{override}, Quick: len(override)%2 == 0})
		if err == nil && len(s.Plan.Cells) == 0 {
			t.Error("a spec without trials was accepted")
		}
	})
}

func ExampleParse() {
	s, err := spec.Parse("mine.toml", []byte("measures.dimension = 4\n[[sweep]]\nn = 256\nlambda = 'n^(-1/d)'"), spec.Changes{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Plan.Describe(s.Plan.Cells[0]))
	// Output: sweep "main", d = 4, n = 256, lambda = 0.25, lambda_rule = n^(-1/d), estimators [T S R]
}

package formula_test

import (
	"math"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/formula"
)

func evaluateText(text string) (float64, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return 0, err
	}
	return f.Evaluate(map[string]float64{"n": 16, "d": 4, "lambda": 0.5})
}

func TestEvaluate(t *testing.T) {
	for text, expected := range map[string]float64{
		"1/2": 0.5, "n^(-1/d)": 0.5, "-2^2": -4, "2^3^2": 512, "2**-1": 0.5, "n − 2·λ": 15, "+1e-3": 0.001, "n - d - 1": 11,
		"max(-1/2, -2/d) + min(n, d)": 3.5, "2*floor(5/2) + ceil(0.1) + abs(-1)": 6, "log(exp(2)) * log2(8) * log10(100)": 12,
		"cos(2*pi) + sin(π/2) + sqrt(n)": 6, "d == 4 ? log2(n) : 1": 4, "d > 4 or n <= 16 ? 1 : 2": 1, "d >= 4 && n != 16 ? 1 : 2": 2,
		"not (d < 4) ? 1 : 2": 1, "1 < d < 3 ? 1 : 2": 2,
	} {
		if actual, err := evaluateText(text); err != nil || math.Abs(actual-expected) > 1e-14 {
			t.Errorf("%s: got %v, %v, expected %v", text, actual, err, expected)
		}
	}
}

func TestInvalidFormulas(t *testing.T) {
	for text, expected := range map[string]string{
		"n//2": "// is not an operator", "n /* half */ / 2": "/* is not an operator", "n % 2": "no operator %", "": "cannot read",
		"2 n": "cannot read", "'a'": "not arithmetic", "[1]": "not arithmetic", "n.x": "not arithmetic", "len(n)": "no function len",
		"ln(n)": "no function ln", "sqrt(1, 2)": "takes 1 argument", "max(1)": "takes 2 arguments", "n > 1": "is a condition",
		"n ? 1 : 2": "is a number", "k": "uses k", "log(-n)": "no finite value at n = 16", "1/0": "no finite value",
		strings.Repeat("(", 1e6): "the limit is",
	} {
		if _, err := evaluateText(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20s: got the error %v, expected %q", text, err, expected)
		}
	}
}

func TestBindReordersArguments(t *testing.T) {
	f, _ := formula.Parse("a - 2*b")
	for _, c := range []struct {
		names    []string
		expected float64
	}{{[]string{"a", "b", "c"}, -19}, {[]string{"c", "b", "a"}, 80}} {
		evaluate, err := f.Bind(c.names)
		if err != nil || evaluate([]float64{1, 10, 100}) != c.expected {
			t.Errorf("%v: expected %v, got the error %v", c.names, c.expected, err)
		}
	}
	if _, err := f.Bind([]string{"a"}); err == nil {
		t.Error("a missing variable was accepted")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0.1 * n^(-1/(d+4))")
	f.Add("d == 4 ? max(1, log(n)) : -λ")
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := evaluateText(text); err == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
			t.Errorf("%q gave %v without an error", text, value)
		}
	})
}

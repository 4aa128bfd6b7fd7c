package estimation_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/estimation"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/pointfile"
	"github.com/w2lab/w2lab/pkg/ot"
)

// newGaussianSample draws from N((shift, 0, …), scale²·I).
func newGaussianSample(seed uint64, rowCount, dimension int, shift, scale float64) pointfile.Sample {
	rng := rand.New(rand.NewPCG(seed, 0))
	s := pointfile.Sample{File: fmt.Sprint("file", seed)}
	for index := range dimension {
		s.Columns = append(s.Columns, fmt.Sprint("c", index))
	}
	for range rowCount {
		point := make([]float64, dimension)
		for index := range point {
			point[index] = scale * rng.NormFloat64()
		}
		point[0] += shift
		s.Points = append(s.Points, point)
	}
	return s
}

func runAnalysis(t testing.TB, options estimation.Options, samples ...pointfile.Sample) *estimation.Analysis {
	t.Helper()
	analysis, err := estimation.Run(t.Context(), samples, options, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return analysis
}

func formatText(analysis *estimation.Analysis) string {
	var output strings.Builder
	analysis.WriteText(&output)
	return output.String()
}

func assertClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance*math.Abs(expected)) {
		t.Errorf("%s: got %v, expected %v", name, actual, expected)
	}
}

func TestDefaultOutputLeadsWithTheCalibratedInterval(t *testing.T) {
	analysis := runAnalysis(t, estimation.Options{ComputeParts: true, PermutationCount: 19}, newGaussianSample(1, 100, 3, 0, 1), newGaussianSample(2, 120, 3, 2, 1))
	if text := formatText(analysis); !regexp.MustCompile(`^W₂² = \d\.\d\d?, 95% interval \S+ to \S+ .*\nW₂  = .*\n\nestimator.*\nS .* at λ\nR .* at λ\n\nPermutation test on S: p = 0.05 `).MatchString(text) {
		t.Errorf("got\n%s", text)
	}
	encoded, err := json.Marshal(analysis.Pairs[0])
	if err != nil {
		t.Fatal(err)
	}
	var decoded struct {
		PValue    float64 `json:"p_value"`
		Estimates map[string]struct{ Value, Low, High, Transport, Entropy float64 }
	}
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	if e := decoded.Estimates["calibrated"]; !(e.Low < 4 && 4 < e.High) || decoded.PValue != 0.05 {
		t.Errorf("got %s, expected an interval around 4 and p = 0.05", encoded)
	}
	s := decoded.Estimates["S"]
	assertClose(t, "transport + entropy", s.Transport+s.Entropy, s.Value, 1e-12)
}

func TestUnresolvedValueIsPrintedAsABound(t *testing.T) {
	analysis := runAnalysis(t, estimation.Options{Estimators: []ot.Estimator{ot.S}}, newGaussianSample(1, 5, 2, 0, 1), newGaussianSample(2, 5, 2, 0, 1))
	analysis.Pairs[0].Estimates["S"] = estimation.Estimate{BelowResolution: true, ErrorEstimate: 3.21e-14, StandardError: 1e-17}
	if text := formatText(analysis); !regexp.MustCompile(`(?m)^S +\|value\| < 3.3e-14 +- `).MatchString(text) {
		t.Errorf("got\n%s", text)
	}
}

func TestCountsEqualRepeatedRows(t *testing.T) {
	var counted, repeated []pointfile.Sample
	for side, counts := range [][]float64{{30, 5, 0, 12}, {4, 20, 25, 7}} {
		s := newGaussianSample(uint64(side), len(counts), 2, 0, 1)
		rows := pointfile.Sample{Columns: s.Columns}
		for index, count := range counts {
			for range int(count) {
				rows.Points = append(rows.Points, slices.Clone(s.Points[index]))
			}
		}
		s.Masses, s.CountsColumn = counts, "count"
		counted, repeated = append(counted, s), append(repeated, rows)
	}
	options := estimation.Options{Standardize: true, Estimators: []ot.Estimator{ot.S, ot.R}}
	actual, expected := runAnalysis(t, options, counted...).Pairs[0], runAnalysis(t, options, repeated...).Pairs[0]
	assertClose(t, "n", float64(actual.N), 47, 0)
	assertClose(t, "λ", *actual.Lambda, *expected.Lambda, 1e-6)
	for name, e := range expected.Estimates {
		assertClose(t, name, actual.Estimates[name].Value, e.Value, 1e-5)
		assertClose(t, name+" standard error", actual.Estimates[name].StandardError, e.StandardError, 1e-4)
	}
}

func TestStandardizeUsesTheRowsOfAllSamples(t *testing.T) {
	newSamples := func() []pointfile.Sample {
		columns := []string{"mass", "size", "constant"}
		return []pointfile.Sample{
			{Columns: columns, Points: [][]float64{{0, 1e-200, 7}, {0, 1e-200, 7}}}, {Columns: columns, Points: [][]float64{{1000, 2e-200, 7}, {1000, 2e-200, 7}}},
		}
	}
	options := estimation.Options{Estimators: []ot.Estimator{ot.Plugin}}
	if text := formatText(runAnalysis(t, options, newSamples()...)); !strings.Contains(text, "Column mass carries 100.0% of the total variance") {
		t.Errorf("got\n%s", text)
	}
	// Each varying column has the variance gap²/3, and so adds 3.
	options.Standardize = true
	assertClose(t, "plugin", runAnalysis(t, options, newSamples()...).Pairs[0].Estimates["plugin"].Value, 6, 1e-12)
}

func TestPairsShareOneLambdaAtAnyThreadCount(t *testing.T) {
	samples := []pointfile.Sample{newGaussianSample(1, 70, 2, 0, 1), newGaussianSample(2, 90, 2, 1, 2), newGaussianSample(3, 80, 2, 2, 0.5)}
	options := estimation.Options{IsMatrix: true, Estimators: []ot.Estimator{ot.S}, Settings: ot.Settings{Threads: 3}}
	pairs := runAnalysis(t, options, samples...).Pairs
	for index, indices := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
		x, y := samples[indices[0]], samples[indices[1]]
		expected, err := ot.Solve(t.Context(), ot.Cloud{Points: x.Points}, ot.Cloud{Points: y.Points}, ot.Settings{Lambda: *pairs[0].Lambda, Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		if p := pairs[index]; p.GroupX != x.File || p.GroupY != y.File || *p.Lambda != expected.Lambda || p.Estimates["S"].Value != expected.Value {
			t.Errorf("pair %v: got %+v, expected S = %v at λ = %v", indices, p, expected.Value, expected.Lambda)
		}
	}
}

func TestSavedFilesAreRecognizedAsOwnOutput(t *testing.T) {
	samples := []pointfile.Sample{newGaussianSample(1, 8, 2, 0, 1), newGaussianSample(2, 9, 2, 1, 2), newGaussianSample(3, 7, 2, 2, 1)}
	samples[0].Columns[0], samples[0].RowNumbers = `a,"b`, []int{1, 2, 3, 4, 5, 6, 7, 20}
	directory := t.TempDir()
	for sampleCount, expectedFileCount := range map[int]int{2: 8, 3: 4} {
		isMatrix := sampleCount > 2
		paths, err := runAnalysis(t, estimation.Options{IsMatrix: isMatrix}, samples[:sampleCount]...).Save(t.Context(), directory, func(float64) {})
		if err != nil || len(paths) != expectedFileCount {
			t.Fatalf("got %q, %v", paths, err)
		}
		if err := estimation.CheckOutputs(&files.Guard{}, directory, isMatrix); err != nil {
			t.Error(err)
		}
	}
	if content, err := os.ReadFile(filepath.Join(directory, "plan.csv")); err != nil || !strings.Contains(string(content), "\n20,") {
		t.Errorf("the plan lacks the file's row number 20: %s, %v", content, err)
	}
}

func BenchmarkRun(b *testing.B) {
	newSamples := func(groupCount, rowCount, dimension int) (samples []pointfile.Sample) {
		for index := range groupCount {
			samples = append(samples, newGaussianSample(uint64(index), rowCount, dimension, 0.3*float64(index), 1))
		}
		return samples
	}
	for _, c := range []struct {
		name    string
		samples []pointfile.Sample
		options estimation.Options
	}{
		{"default", newSamples(2, 5000, 5), estimation.Options{}},
		{"json", newSamples(2, 5000, 5), estimation.Options{ComputeParts: true}},
		{"save", newSamples(2, 5000, 5), estimation.Options{IsSaved: true}},
		{"groups", newSamples(10, 180, 8), estimation.Options{IsMatrix: true}},
		{"permutations", newSamples(2, 500, 5), estimation.Options{PermutationCount: 999}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.options.Settings.Threads = runtime.GOMAXPROCS(0)
			for b.Loop() {
				if analysis := runAnalysis(b, c.options, c.samples...); c.options.IsSaved {
					if _, err := analysis.Save(b.Context(), b.TempDir(), func(float64) {}); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

package ot_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

var allEstimators = []ot.Estimator{ot.T, ot.S, ot.R, ot.Plugin}

func mustSolve(t testing.TB, mu, nu ot.Measure, s ot.Settings, estimators ...ot.Estimator) []*ot.Result {
	t.Helper()
	results, err := ot.SolveAll(t.Context(), mu, nu, s, estimators...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func assertClose(t testing.TB, what any, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%v: got %.12g, expected %.12g within %.2g", what, actual, expected, tolerance)
	}
}

func drawNormal(rng *rand.Rand, n, d int, scale float64) [][]float64 {
	points := make([][]float64, n)
	for i := range points {
		for k := range d {
			points[i] = append(points[i], rng.NormFloat64()*math.Pow(scale, float64(k%3))/math.Sqrt(float64(d)))
		}
	}
	return points
}

func drawWeights(rng *rand.Rand, n int) []float64 {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = rng.ExpFloat64()
	}
	return weights
}

func TestReferenceProblems(t *testing.T) {
	var cases []struct {
		Name           string
		X, Y           [][]float64
		A, B           []float64
		Lambda, Period float64
		Values         map[string]float64
		Potentials     map[string][]float64 `json:"first_potentials"`
	}
	text, err := os.ReadFile("testdata/discrete.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	for _, c := range cases {
		var mu, nu ot.Measure = ot.Cloud{Points: c.X, Weights: c.A}, ot.Cloud{Points: c.Y, Weights: c.B}
		at := func(i int) int { return i }
		if c.Period > 0 {
			node := func(x []float64) int { return int(math.Round(10*x[0])+10) % 10 }
			grid := func(points [][]float64, weights []float64) ot.Grid {
				g := ot.Grid{Shape: []int{10}, Mass: make([]float64, 10), Periodic: true}
				for i, x := range points {
					g.Mass[node(x)] = weights[i]
				}
				return g
			}
			mu, nu, at = grid(c.X, c.A), grid(c.Y, c.B), func(i int) int { return node(c.X[i]) }
		}
		largest := max(c.Values["T"], c.Values["S"], c.Values["R"], c.Values["plugin"])
		for _, kernel := range ot.Kernels() {
			t.Run(c.Name+"/"+kernel, func(t *testing.T) {
				check := func(r *ot.Result, tolerance float64) {
					if expected, given := c.Values[r.Estimator.String()]; given {
						assertClose(t, r.Estimator, r.Value, expected, tolerance*largest)
					}
				}
				for _, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: c.Lambda, Kernel: kernel}, allEstimators...) {
					check(r, 1e-6)
				}
				for _, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: c.Lambda, Kernel: kernel, Tolerance: 1e-11}, allEstimators...) {
					check(r, 1e-9)
					expected := c.Potentials[r.Estimator.String()]
					for i := range expected {
						assertClose(t, "potential of "+r.Estimator.String(), r.F[at(i)], expected[i], 1e-6*max(1, slices.Max(expected)))
					}
				}
			})
		}
	}
}

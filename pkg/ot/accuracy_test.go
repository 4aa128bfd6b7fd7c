package ot_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

var caseCount = flag.Int("cases", 32, "the number of random problems in TestValuesAgainstHighPrecision")

// assertValue checks a result against the exact value: to 10⁻³ of its size and within its own error estimate.
func assertValue(t *testing.T, r *ot.Result, expected, referenceError float64) {
	t.Helper()
	referenceError += 1e-30 // an exact zero comes out as that
	if r.BelowResolution {
		assertClose(t, fmt.Sprint("the bound on ", r.Estimator), 0, expected, r.ErrorEstimate)
		return
	}
	assertClose(t, r.Estimator, r.Value, expected, 1e-3*math.Abs(expected)+1e-30)
	assertClose(t, fmt.Sprint(r.Estimator, " against its error estimate"), r.Value, expected, r.ErrorEstimate+referenceError)
}

func TestIllConditionedValues(t *testing.T) {
	var cases []struct {
		Name   string
		X, Y   [][]float64
		A, B   []float64
		Lambda float64
		Values map[string]float64
	}
	text, err := os.ReadFile("testdata/ill_conditioned.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		for _, method := range []string{"", ot.GeometryBlockSparse, ot.GeometryLowRank} {
			t.Run(c.Name+"/"+method, func(t *testing.T) {
				mu, nu := ot.Cloud{Points: c.X, Weights: c.A}, ot.Cloud{Points: c.Y, Weights: c.B}
				for _, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: c.Lambda, Geometry: method}, ot.T, ot.S, ot.R) {
					if r.BelowResolution {
						t.Errorf("%v is below the resolution %g", r.Estimator, r.ErrorEstimate)
					}
					expected := c.Values[r.Estimator.String()]
					assertValue(t, r, expected, 1e-6*expected+1e-14*c.Values["T"]) // the reference is float64
				}
				// The reference normalizes the weights in float64, which is itself an error of 10⁻⁶ between nearly equal ones.
				assertClose(t, ot.Plugin, mustSolve(t, mu, nu, ot.Settings{Geometry: method}, ot.Plugin)[0].Value, c.Values["plugin"], 1e-5*c.Values["plugin"])
			})
		}
	}
}

// drawMultiscalePair returns two small clouds whose weights and distances span 12 orders of magnitude.
// They are unrelated, share their points, share their weights, or nearly coincide.
func drawMultiscalePair(rng *rand.Rand, relation int) (mu, nu ot.Cloud) {
	drawMagnitude := func(low, high float64) float64 { return math.Pow(10, low+(high-low)*rng.Float64()) }
	d := 1 + rng.IntN(3)
	drawCloud := func() (c ot.Cloud) {
		for i := range 2 + rng.IntN(5) {
			point, weight := drawNormal(rng, 1, d, 1)[0], 1+rng.Float64()
			if i > 0 && rng.IntN(2) == 0 {
				scale := drawMagnitude(-6, 6)
				for k := range point {
					point[k] *= scale
				}
			}
			if i > 0 && rng.IntN(2) == 0 {
				weight = drawMagnitude(-12, 0)
			}
			c.Points, c.Weights = append(c.Points, point), append(c.Weights, weight)
		}
		return c
	}
	mu = drawCloud()
	if relation == 0 {
		return mu, drawCloud()
	}
	nu.Weights = slices.Clone(mu.Weights)
	pointNoise, weightNoise := []float64{0, 1, drawMagnitude(-6, 0)}[relation-1], []float64{1, 0, drawMagnitude(-9, 0)}[relation-1]
	for i, x := range mu.Points {
		y := slices.Clone(x)
		y[0] += pointNoise * rng.NormFloat64()
		nu.Points = append(nu.Points, y)
		if i == 0 || rng.IntN(2) == 0 {
			nu.Weights[i] *= 1 + weightNoise*rng.Float64()
		}
	}
	return mu, nu
}

func TestValuesAgainstHighPrecision(t *testing.T) {
	count := *caseCount
	if testing.Short() {
		count /= 4
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(uint64(seed), 11))
			mu, nu := drawMultiscalePair(rng, seed%4)
			lambda, isUnweighted := math.Pow(10, 4*rng.Float64()-2), seed%5 == 4
			if isUnweighted {
				mu.Weights, nu.Weights = slices.Repeat([]float64{1}, len(mu.Points)), slices.Repeat([]float64{1}, len(nu.Points))
			}
			expected := computeWideValues(t, mu, nu, lambda)
			if isUnweighted {
				mu.Weights, nu.Weights = nil, nil
			}
			for _, method := range []string{"", ot.GeometryBlockSparse, ot.GeometryLowRank} {
				for _, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: lambda, Geometry: method}, ot.T, ot.S, ot.R) {
					assertValue(t, r, expected[r.Estimator], 0)
					_, scale := computeScales(mu, nu)
					if r.BelowResolution && r.ErrorEstimate > 1e-10*(scale+lambda) {
						t.Errorf("%v = %g is reported as below %g, on the scale %g", r.Estimator, expected[r.Estimator], r.ErrorEstimate, scale)
					}
				}
			}
			if t.Failed() {
				t.Logf("%.7g\n%.7g\nλ = %g", mu, nu, lambda)
			}
		})
	}
}

func TestGridValuesAgainstHighPrecision(t *testing.T) {
	const m = 12
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 14))
		grids, clouds := [2]ot.Grid{}, [2]ot.Cloud{}
		farMass := math.Pow(10, -3-2*float64(seed))
		for k := range grids {
			grids[k] = ot.Grid{Shape: []int{m}, Mass: make([]float64, m)}
			for cell, mass := range map[int]float64{0: 1, 1: 1 + 1e-7*float64(k), m - 1: farMass * (1 + rng.Float64())} {
				grids[k].Mass[cell] = mass
				clouds[k].Points, clouds[k].Weights = append(clouds[k].Points, []float64{float64(cell) / m}), append(clouds[k].Weights, mass)
			}
		}
		expected := computeWideValues(t, clouds[0], clouds[1], 1e-3)
		for _, r := range mustSolve(t, grids[0], grids[1], ot.Settings{Lambda: 1e-3}, ot.T, ot.S, ot.R) {
			assertValue(t, r, expected[r.Estimator], 0)
		}
	}
}

func TestErrorEstimateCoversSinglePrecision(t *testing.T) {
	for _, d := range []int{2, 10} {
		rng := rand.New(rand.NewPCG(13, uint64(d)))
		mu, nu := ot.Cloud{Points: drawNormal(rng, 1500, d, 1)}, ot.Cloud{Points: drawNormal(rng, 1200, d, 0.8)}
		for _, lambda := range []float64{0.03, 0.5, 5} {
			expected := mustSolve(t, mu, nu, ot.Settings{Lambda: lambda, Tolerance: 1e-11, Geometry: ot.GeometryDense}, ot.T, ot.S, ot.R)
			for k, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: lambda}, ot.T, ot.S, ot.R) {
				assertValue(t, r, expected[k].Value, 0)
			}
		}
	}
}

// computeScales returns the largest cost between two clouds and the mean one.
func computeScales(mu, nu ot.Cloud) (largest, mean float64) {
	a, b := getMasses(mu), getMasses(nu)
	for i, x := range mu.Points {
		for j, y := range nu.Points {
			largest, mean = max(largest, computeCost(x, y)), mean+a[i]*b[j]*computeCost(x, y)
		}
	}
	return largest, mean
}

package ot_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

// drawLowRankCloud returns a weighted sample whose covariance depends on stretch. tailPower 0 gives a uniform law.
func drawLowRankCloud(rng *rand.Rand, n, d int, stretch, tailPower float64) (cloud ot.Cloud) {
	for range n {
		point, radius := make([]float64, d), math.Pow(rng.Float64(), -tailPower)
		for k := range point {
			point[k] = stretch + radius*(2*rng.Float64()-1)*math.Pow(stretch, float64(k))
		}
		cloud.Points, cloud.Weights = append(cloud.Points, point), append(cloud.Weights, rng.ExpFloat64())
	}
	return cloud
}

func TestLowRankSolveMatchesTightDenseSolve(t *testing.T) {
	for seed, c := range []struct {
		d                 int
		lambda, tailPower float64
		geometry          string
		isLowRank         bool
	}{
		{1, 0.02, 0, ot.GeometryLowRank, true}, {2, 0.1, 0, ot.GeometryLowRank, true}, {2, 1, 0, "", true}, {3, 300, 0, "", true},
		{4, 1, 0, ot.GeometryLowRank, true}, {2, 2, 0.15, ot.GeometryLowRank, true}, {2, 1, 0.7, ot.GeometryLowRank, false},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(uint64(seed), 7))
			n := 1500
			if c.geometry == "" {
				n = 3500
			}
			mu, nu := drawLowRankCloud(rng, n, c.d, 1, c.tailPower), drawLowRankCloud(rng, n-200, c.d, 0.7, c.tailPower)
			solve := func(s ot.Settings) []*ot.Result {
				s.Lambda = c.lambda
				results, err := ot.SolveAll(t.Context(), mu, nu, s, ot.T, ot.S)
				if err != nil {
					t.Fatal(err)
				}
				return results
			}
			references, threaded := solve(ot.Settings{Geometry: ot.GeometryDense, Tolerance: 1e-9}), solve(ot.Settings{Geometry: c.geometry, Threads: 3})
			for k, actual := range solve(ot.Settings{Geometry: c.geometry, Threads: 1}) {
				expected := references[k]
				if c.isLowRank && actual.Geometry != ot.GeometryLowRank {
					t.Errorf("%v used the geometry %s", actual.Estimator, actual.Geometry)
				}
				if actual.Value != threaded[k].Value || !slices.Equal(actual.F, threaded[k].F) {
					t.Errorf("%v differs between 1 and 3 threads", actual.Estimator)
				}
				costScale := float64(c.d) / 3 // the variance of mu alone
				if difference := math.Abs(actual.Value - expected.Value); difference > min(actual.ErrorEstimate+expected.ErrorEstimate, 1e-6*costScale) {
					t.Errorf("%v is off by %.2g, with the ErrorEstimate %.2g", actual.Estimator, difference, actual.ErrorEstimate)
				}
				for i, f := range actual.F {
					if difference := math.Abs(f - expected.F[i]); c.isLowRank && difference > 2e-4*2*c.lambda {
						t.Fatalf("F[%d] of %v is off by %.2g", i, actual.Estimator, difference)
					}
				}
			}
		})
	}
}

package geometry_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

func TestLowRankConformance(t *testing.T) {
	for _, size := range [][4]int{{5, 3, 2, 0}, {301, 450, 1, 0}, {603, 410, 2, 0}, {330, 290, 3, 1000}, {150, 200, 7, 0}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			rows, columns := drawClouds(size[0], size[1], size[2], float64(size[3]))
			runConformanceSuite(t, conformanceCase{
				newGeometry: func(env geometry.Env, isSelf bool) (geometry.Geometry, costFunc) {
					env.Method = geometry.LowRankName
					if isSelf {
						return geometry.NewLowRank(geometry.NewCloud(env, rows, rows)), newCloudCost(rows, rows)
					}
					return geometry.NewLowRank(geometry.NewCloud(env, rows, columns)), newCloudCost(rows, columns)
				},
				eps: []float64{10, 1, 1e-4}, accuracies: []float64{1e-5, 1e-10},
			})
		})
	}
}

// The conformance suite also passes by the fallback, so this test requires the approximation itself.
func TestLowRankErrorBoundHoldsAtEveryPoint(t *testing.T) {
	for _, c := range []struct {
		d                      int
		outlier, eps, accuracy float64
		maxRank                int
	}{
		{1, 0, 0.1, 1e-5, 100}, {2, 0, 1, 1e-5, 250}, {2, 0, 2, 1e-9, 400}, {3, 0, 2, 1e-5, 350}, {5, 0, 10, 1e-5, 350}, {2, 8, 4, 1e-5, 250},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			rows, columns := drawClouds(1500, 1300, c.d, c.outlier)
			env := geometry.Env{Context: t.Context(), Threads: 2, Kernels: kernel.Sets[0], Method: geometry.LowRankName}
			geo := geometry.NewLowRank(geometry.NewCloud(env, rows, columns))
			r := denseReference{rows.Weights, columns.Weights, newCloudCost(rows, columns), c.eps}
			g := r.transposeReference().computeSoftmin(make([]float64, rows.Len()))
			f, back := make([]float64, rows.Len()), make([]float64, columns.Len())
			errorBound := geo.Sweep(c.eps, c.accuracy, f, g, back)
			if geo.GetName() != geometry.LowRankName || geo.GetRank() > c.maxRank || errorBound > c.accuracy {
				t.Fatalf("the sweep is %s with rank %d and errorBound %.2g", geo.GetName(), geo.GetRank(), errorBound)
			}
			expectedF := r.computeSoftmin(g)
			for side, expected := range [][]float64{expectedF, r.transposeReference().computeSoftmin(expectedF)} {
				actual, weights, mean := [][]float64{f, back}[side], [][]float64{r.a, r.b}[side], 0.0
				for i, w := range weights {
					difference := math.Abs(actual[i]-expected[i]) / c.eps
					mean += w * difference
					if !(difference <= 10*c.accuracy) {
						t.Fatalf("point %d of side %d has the error %.2g·ε", i, side, difference)
					}
				}
				if mean > 2*errorBound {
					t.Errorf("side %d has the mean error %.2g·ε, and errorBound is %.2g", side, mean, errorBound)
				}
			}
		})
	}
}

func TestLowRankIsDeclinedWhereItCannotSaveTime(t *testing.T) {
	for _, c := range []struct {
		n, d int
		eps  float64
	}{{100, 2, 10}, {4000, 5, 0.02}, {4000, 20, 1}, {4000, 1, 1e-5}} {
		rows, columns := drawClouds(c.n, c.n, c.d, 0)
		env := geometry.Env{Context: t.Context(), Threads: 1, Kernels: kernel.Sets[0]}
		if geo := geometry.NewLowRank(geometry.NewCloud(env, rows, columns)); geo.Prepare(c.eps, 1e-5) {
			t.Errorf("%+v: Prepare accepted the rank %d", c, geo.GetRank())
		}
	}
}

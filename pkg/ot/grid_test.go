package ot_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot"
)

func listNodes(shape []int) [][]float64 {
	points := [][]float64{nil}
	for _, m := range shape {
		var longer [][]float64
		for _, x := range points {
			for k := range m {
				longer = append(longer, append(slices.Clone(x), float64(k)/float64(m)))
			}
		}
		points = longer
	}
	return points
}

func drawGrid(rng *rand.Rand, shape []int, periodic bool) ot.Grid {
	g := ot.Grid{Shape: shape, Mass: drawWeights(rng, len(listNodes(shape))), Periodic: periodic}
	for k := range g.Mass[1:] {
		if rng.IntN(4) == 0 {
			g.Mass[k] = 0
		}
	}
	return g
}

var gridShapes = [][]int{{2}, {13}, {40}, {6, 9}, {1, 5}, {4, 3, 5}}

func TestBoxEqualsItsCloud(t *testing.T) {
	for k, shape := range gridShapes {
		rng := rand.New(rand.NewPCG(uint64(k), 7))
		mu, nu := drawGrid(rng, shape, false), drawGrid(rng, shape, false)
		for _, lambda := range []float64{0.3, 3e-3, 1e-4} {
			for _, kernel := range ot.Kernels() {
				s := ot.Settings{Lambda: lambda, Tolerance: 1e-11, Kernel: kernel}
				expected := mustSolve(t, ot.Cloud{Points: listNodes(shape), Weights: mu.Mass}, ot.Cloud{Points: listNodes(shape), Weights: nu.Mass}, s, allEstimators...)
				for e, r := range mustSolve(t, mu, nu, s, allEstimators...) {
					what := fmt.Sprint(shape, lambda, kernel, r.Estimator)
					assertClose(t, what, r.Value, expected[e].Value, 1e-10)
					at, _ := r.FirstPotential(t.Context(), listNodes(shape))
					assertClose(t, what+" at the nodes", floats.Distance(at, r.F, 2), 0, 1e-8)
					if r.Estimator == ot.Plugin {
						continue
					}
					assertClose(t, what+" potential", floats.Distance(r.F, expected[e].F, 2), 0, 1e-7)
					parts, _ := r.Parts(t.Context())
					wantParts, _ := expected[e].Parts(t.Context())
					assertClose(t, what+" entropy", parts.Entropy, wantParts.Entropy, 1e-8)
					images, _ := r.Map(t.Context())
					wantImages, _ := expected[e].Map(t.Context())
					assertClose(t, what+" map", floats.Distance(slices.Concat(images...), slices.Concat(wantImages...), 2), 0, 1e-6)
				}
			}
		}
	}
}

// computeDenseT is Sinkhorn's algorithm as in a textbook, with the wrap-around cost or the heat kernel's.
func computeDenseT(mu, nu ot.Grid, lambda float64, heat bool) float64 {
	x := listNodes(mu.Shape)
	a, b := getMasses(ot.Cloud{Weights: mu.Mass}), getMasses(ot.Cloud{Weights: nu.Mass})
	kernel := make([][]float64, len(x))
	for i := range x {
		for j := range x {
			product := 1.0
			for k := range x[i] {
				gap, sum := math.Remainder(x[i][k]-x[j][k], 1), 0.0
				for image := -9.0; image <= 9; image++ {
					if heat || image == 0 {
						sum += math.Exp(-(gap + image) * (gap + image) / (2 * lambda))
					}
				}
				product *= sum
			}
			kernel[i] = append(kernel[i], product)
		}
	}
	u, v, value := slices.Clone(a), slices.Clone(b), 0.0
	for range 3000 {
		value = 0
		for _, side := range [][3][]float64{{u, v, a}, {v, u, b}} {
			for i, row := range kernel {
				sum := floats.Dot(row, side[1])
				side[0][i], value = side[2][i]/sum, value-2*lambda*side[2][i]*math.Log(sum)
			}
		}
	}
	return value
}

func TestTorus(t *testing.T) {
	for k, shape := range gridShapes {
		rng := rand.New(rand.NewPCG(uint64(k), 8))
		mu, nu := drawGrid(rng, shape, true), drawGrid(rng, shape, true)
		for _, heat := range []bool{false, true} {
			r := mustSolve(t, mu, nu, ot.Settings{Lambda: 0.02, Tolerance: 1e-11, HeatKernel: heat}, ot.T)[0]
			assertClose(t, []any{shape, heat}, r.Value, computeDenseT(mu, nu, 0.02, heat), 1e-10)
		}
		turn := func(g ot.Grid) ot.Grid {
			cut := len(g.Mass) / shape[0] * (shape[0] / 2)
			g.Mass = slices.Concat(g.Mass[cut:], g.Mass[:cut])
			return g
		}
		s := ot.Settings{Lambda: 2e-5, Tolerance: 1e-10}
		expected := mustSolve(t, mu, nu, s, allEstimators...)
		for e, r := range mustSolve(t, turn(mu), turn(nu), s, allEstimators...) {
			assertClose(t, []any{"turned", shape, r.Estimator}, r.Value, expected[e].Value, 1e-10)
		}
		if gap := expected[0].Value - expected[3].Value; gap < -1e-12 || gap > 2*s.Lambda*math.Log(float64(len(mu.Mass))) {
			t.Errorf("%v: T exceeds the plug-in by %g", shape, gap)
		}
	}
}

// bumps returns a smooth density with deep valleys, the same along each axis.
func newBumpGrid(m, d int, centre float64) ot.Grid {
	g := ot.Grid{Shape: slices.Repeat([]int{m}, d), Periodic: true}
	for _, x := range listNodes(g.Shape) {
		mass := 1.0
		for _, v := range x {
			mass *= 0.03 + math.Exp(6*(math.Cos(2*math.Pi*(v-centre))-1)) + centre*math.Exp(12*(math.Cos(2*math.Pi*(v-2*centre))-1))
		}
		g.Mass = append(g.Mass, mass)
	}
	return g
}

func TestTinyLambda(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large grids")
	}
	t.Parallel()
	r := mustSolve(t, newBumpGrid(4096, 1, 0.25), newBumpGrid(4096, 1, 0.4), ot.Settings{Lambda: 1e-6, Tolerance: 1e-9}, ot.S, ot.Plugin)
	assertClose(t, "S at λ = 1e-6", r[0].Value, r[1].Value, 1e-7)
	// T of a product is the sum over its axes.
	axis := mustSolve(t, newBumpGrid(256, 1, 0.25), newBumpGrid(256, 1, 0.4), ot.Settings{Lambda: 1e-5, Tolerance: 1e-10}, ot.T)[0]
	plane := mustSolve(t, newBumpGrid(256, 2, 0.25), newBumpGrid(256, 2, 0.4), ot.Settings{Lambda: 1e-5}, ot.T)[0]
	assertClose(t, "256 × 256", plane.Value, 2*axis.Value, 1e-8)
}

func BenchmarkGrid(b *testing.B) {
	for _, c := range []struct {
		m, d   int
		lambda float64
	}{{256, 1, 1e-3}, {256, 1, 1e-4}, {4096, 1, 1e-6}, {128, 2, 1e-3}, {256, 2, 1e-5}, {64, 2, 0}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			mu, nu, e := newBumpGrid(c.m, c.d, 0.25), newBumpGrid(c.m, c.d, 0.4), ot.T
			if c.lambda == 0 {
				e = ot.Plugin
			}
			for b.Loop() {
				b.ReportMetric(float64(mustSolve(b, mu, nu, ot.Settings{Lambda: c.lambda}, e)[0].Iterations), "sweeps")
			}
		})
	}
}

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

// shapes change normal points into data of the kinds that trouble solvers. The side is 0 or 1.
var shapes = map[string]func(rng *rand.Rand, x [][]float64, side int) ot.Cloud{
	"normal": func(_ *rand.Rand, x [][]float64, _ int) ot.Cloud { return ot.Cloud{Points: x} },
	"weights": func(rng *rand.Rand, x [][]float64, _ int) ot.Cloud {
		return ot.Cloud{Points: x, Weights: drawWeights(rng, len(x))}
	},
	"wild weights": func(rng *rand.Rand, x [][]float64, _ int) ot.Cloud {
		c := ot.Cloud{Points: x, Weights: drawWeights(rng, len(x))}
		for i, w := range c.Weights {
			c.Weights[i] = math.Pow(w, 6)
		}
		return c
	},
	"ties": newPointwiseShape(func(_ *rand.Rand, x []float64, _, _ int) {
		for k := range x {
			x[k] = math.Round(3*x[k]) / 3
		}
	}),
	"heavy tails": newPointwiseShape(func(rng *rand.Rand, x []float64, _, _ int) { floats.Scale(1/math.Sqrt(rng.ExpFloat64()), x) }),
	"clusters": newPointwiseShape(func(rng *rand.Rand, x []float64, _, side int) {
		x[0] += 30 * math.Floor(3*math.Pow(rng.Float64(), 1+0.1*float64(side)))
	}),
	"outlier": newPointwiseShape(func(_ *rand.Rand, x []float64, i, side int) {
		if i == 0 && side == 1 {
			x[0] = 1e6
		}
	}),
	"two outliers": newPointwiseShape(func(_ *rand.Rand, x []float64, i, _ int) {
		if i == 0 {
			x[0] = 1e4
		}
	}),
	"offset": newPointwiseShape(func(_ *rand.Rand, x []float64, _, side int) { floats.AddConst(1e9+float64(side), x) }),
}

func newPointwiseShape(change func(rng *rand.Rand, x []float64, i, side int)) func(*rand.Rand, [][]float64, int) ot.Cloud {
	return func(rng *rand.Rand, points [][]float64, side int) ot.Cloud {
		for i, x := range points {
			change(rng, x, i, side)
		}
		return ot.Cloud{Points: points}
	}
}

func getMasses(c ot.Cloud) []float64 {
	w := slices.Clone(c.Weights)
	if w == nil {
		w = slices.Repeat([]float64{1}, len(c.Points))
	}
	floats.Scale(1/floats.Sum(w), w)
	return w
}

func computeCost(x, y []float64) float64 { return math.Pow(floats.Distance(x, y, 2), 2) }

// checkT rebuilds the dense plan from the second potential, and checks its marginal and the value.
func checkT(t *testing.T, mu, nu ot.Cloud, r *ot.Result, tolerance float64) {
	t.Helper()
	a, b, eps := getMasses(mu), getMasses(nu), 2*r.Lambda
	f, g := r.F, r.G
	if floats.Norm(g, math.Inf(1)) > floats.Norm(f, math.Inf(1)) { // rounding is relative to the potential that is used
		mu, nu, a, b, g = nu, mu, b, a, f
	}
	marginal, scores, dual := make([]float64, len(b)), make([]float64, len(b)), floats.Dot(b, g)
	for i, x := range mu.Points {
		for j, y := range nu.Points {
			scores[j] = (g[j]-computeCost(x, y))/eps + math.Log(b[j])
		}
		floats.AddConst(-floats.Max(scores), scores)
		top, sum := floats.MaxIdx(scores), floats.LogSumExp(scores)
		dual -= a[i] * (eps*(sum+math.Log(b[top])) + g[top] - computeCost(x, nu.Points[top]))
		for j, s := range scores {
			marginal[j] += a[i] * math.Exp(s-sum)
		}
	}
	assertClose(t, "marginal error", floats.Distance(marginal, b, 1), 0, 1.5*tolerance+1e-14*r.Value/eps)
	assertClose(t, "value", r.Value, dual, 1e-6*(1+dual))
}

// checkPlugin checks the certificate of optimality: a feasible plan and feasible duals of equal value.
func checkPlugin(t *testing.T, mu, nu ot.Cloud, r *ot.Result) {
	t.Helper()
	a, b, primal := getMasses(mu), getMasses(nu), 0.0
	for _, f := range r.Plan {
		a[f.From], b[f.To], primal = a[f.From]-f.Mass, b[f.To]-f.Mass, primal+f.Mass*computeCost(mu.Points[f.From], nu.Points[f.To])
	}
	assertClose(t, "marginals", floats.Norm(a, 1)+floats.Norm(b, 1), 0, 1e-10)
	assertClose(t, "value", r.Value, primal, 1e-9*primal)
	worst, size := math.Inf(-1), slices.Max(r.F)+slices.Max(r.G) // centring the potentials rounds at their size
	for i, x := range mu.Points {
		for j, y := range nu.Points {
			c := computeCost(x, y)
			worst = max(worst, (r.F[i]+r.G[j]+r.Value-c)/(1+c+primal+1e-6*size))
		}
	}
	assertClose(t, "dual feasibility", worst, 0, 1e-9)
}

func TestHardData(t *testing.T) {
	sizes := [][3]int{{40, 40, 1}, {150, 97, 2}, {130, 130, 6}, {900, 900, 2}, {300, 1000, 4}}
	if testing.Short() {
		sizes = sizes[:2]
	}
	for name, shape := range shapes {
		for k, size := range sizes {
			t.Run(fmt.Sprint(name, size), func(t *testing.T) {
				t.Parallel()
				rng := rand.New(rand.NewPCG(uint64(k), uint64(len(name))))
				mu, nu := shape(rng, drawNormal(rng, size[0], size[2], 1), 0), shape(rng, drawNormal(rng, size[1], size[2], 0.7), 1)
				kernel := ot.Kernels()[k%len(ot.Kernels())]
				for _, lambda := range []float64{10, 0, 1e-3} {
					r := mustSolve(t, mu, nu, ot.Settings{Lambda: lambda, Kernel: kernel}, ot.T, ot.R)[0]
					t.Logf("λ = %.3g: %d iterations", r.Lambda, r.Iterations)
					checkT(t, mu, nu, r, ot.DefaultTolerance)
				}
				checkPlugin(t, mu, nu, mustSolve(t, mu, nu, ot.Settings{Kernel: kernel}, ot.Plugin)[0])
			})
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, name := range []string{"normal", "weights", "clusters"} {
		for _, size := range [][2]int{{10, 2}, {100, 5}, {1000, 5}, {10000, 2}, {10000, 5}, {10000, 10}, {50000, 5}} {
			rng := rand.New(rand.NewPCG(1, 2))
			mu, nu := shapes[name](rng, drawNormal(rng, size[0], size[1], 1), 0), shapes[name](rng, drawNormal(rng, size[0], size[1], 0.7), 1)
			for _, s := range []ot.Settings{{Lambda: 1}, {Estimator: ot.T, Lambda: 1}, {Estimator: ot.T, Lambda: 0.1}, {Estimator: ot.T, Lambda: 0.01}, {Estimator: ot.T, Lambda: 0.001}, {Estimator: ot.Plugin}} {
				b.Run(fmt.Sprintf("%s/n=%d,d=%d/%v,%v", name, size[0], size[1], s.Estimator, s.Lambda), func(b *testing.B) {
					for b.Loop() {
						b.ReportMetric(float64(mustSolve(b, mu, nu, s, s.Estimator)[0].Iterations), "sweeps")
					}
				})
			}
		}
	}
}

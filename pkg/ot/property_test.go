package ot_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/w2lab/w2lab/pkg/ot"
)

func mapCoordinates(c ot.Cloud, f func(float64) float64) ot.Cloud {
	out := ot.Cloud{Weights: c.Weights}
	for _, x := range c.Points {
		var y []float64
		for _, v := range x {
			y = append(y, f(v))
		}
		out.Points = append(out.Points, y)
	}
	return out
}

func TestProperties(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 1))
		d, n, m := 1+rng.IntN(6), 1+rng.IntN(90), 1+rng.IntN(90)
		mu, nu := ot.Cloud{Points: drawNormal(rng, n, d, 1), Weights: drawWeights(rng, n)}, ot.Cloud{Points: drawNormal(rng, m, d, 0.8)}
		s := ot.Settings{Lambda: math.Pow(10, 4*rng.Float64()-3), Kernel: ot.Kernels()[int(seed)%len(ot.Kernels())]}
		expected := mustSolve(t, mu, nu, s, allEstimators...)
		same := func(what string, mu, nu ot.Cloud, s ot.Settings, unit float64) {
			for k, r := range mustSolve(t, mu, nu, s, allEstimators...) {
				assertClose(t, []any{seed, what, r.Estimator}, r.Value/unit, expected[k].Value, 1e-5)
			}
		}
		same("symmetry", nu, mu, s, 1)
		reversed := ot.Cloud{Points: slices.Clone(mu.Points), Weights: slices.Clone(mu.Weights)}
		slices.Reverse(reversed.Points)
		slices.Reverse(reversed.Weights)
		same("order", reversed, nu, s, 1)
		shift := func(v float64) float64 { return v + 1e6 }
		same("shift", mapCoordinates(mu, shift), mapCoordinates(nu, shift), s, 1)
		for _, unit := range []float64{1e-60, 3e70} {
			scale, scaled := func(v float64) float64 { return v * unit }, s
			scaled.Lambda *= unit * unit
			same("units", mapCoordinates(mu, scale), mapCoordinates(nu, scale), scaled, unit*unit)
			auto := mustSolve(t, mapCoordinates(mu, scale), mapCoordinates(nu, scale), ot.Settings{}, ot.S)[0].Lambda / (unit * unit)
			assertClose(t, "automatic λ in other units", auto, mustSolve(t, mu, nu, ot.Settings{}, ot.S)[0].Lambda, 1e-6*auto)
		}
		if expected[0].Value < expected[3].Value-1e-6 {
			t.Errorf("seed %d: T = %g is below the plug-in, %g", seed, expected[0].Value, expected[3].Value)
		}
		for _, r := range mustSolve(t, mu, mu, s, ot.S, ot.R, ot.Plugin) {
			assertClose(t, "against itself", r.Value, 0, 0)
		}
		// S is clamped at zero, so its sign is checked on its terms.
		terms := expected[0].Value - (mustSolve(t, mu, mu, s, ot.T)[0].Value+mustSolve(t, nu, nu, s, ot.T)[0].Value)/2
		if assertClose(t, "S from its terms", expected[1].Value, terms, 1e-5); terms < -1e-6 {
			t.Errorf("seed %d: S = %g", seed, terms)
		}
	}
}

func TestExactAgainstBruteForce(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 2))
		n, d := 1+rng.IntN(6), 1+rng.IntN(3)
		lattice := func() ot.Cloud {
			return mapCoordinates(ot.Cloud{Points: drawNormal(rng, n, d, 1)}, func(v float64) float64 { return math.Round(2 * v) })
		}
		mu, nu, least := lattice(), lattice(), math.Inf(1)
		for _, order := range combin.Permutations(n, n) {
			sum := 0.0
			for i, j := range order {
				sum += computeCost(mu.Points[i], nu.Points[j]) / float64(n)
			}
			least = min(least, sum)
		}
		r := mustSolve(t, mu, nu, ot.Settings{}, ot.Plugin)[0]
		assertClose(t, seed, r.Value, least, 1e-12)
		checkPlugin(t, mu, nu, r)
	}
}

func TestSolveIsDeterministicAcrossThreadCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large problem")
	}
	rng := rand.New(rand.NewPCG(3, 3))
	mu, nu := ot.Cloud{Points: drawNormal(rng, 2500, 3, 1), Weights: drawWeights(rng, 2500)}, ot.Cloud{Points: drawNormal(rng, 2100, 3, 0.8)}
	before := []ot.Cloud{mapCoordinates(mu, func(v float64) float64 { return v }), {Weights: slices.Clone(mu.Weights)}}
	expected := mustSolve(t, mu, nu, ot.Settings{Lambda: 0.004, Threads: 1}, allEstimators...)
	var group sync.WaitGroup
	for k, e := range allEstimators {
		group.Go(func() {
			r, err := ot.Solve(t.Context(), mu, nu, ot.Settings{Estimator: e, Lambda: 0.004, Threads: 2 + k})
			if err != nil || r.Value != expected[k].Value || !slices.Equal(r.F, expected[k].F) || !slices.Equal(r.Plan, expected[k].Plan) {
				t.Errorf("%v differs when solved alone on %d threads (%v)", e, 2+k, err)
			}
		})
	}
	group.Wait()
	if !reflect.DeepEqual(mu.Points, before[0].Points) || !slices.Equal(mu.Weights, before[1].Weights) {
		t.Error("the arguments were changed")
	}
}

func TestResultMethods(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	mu := ot.Cloud{Points: drawNormal(rng, 70, 2, 1), Weights: drawWeights(rng, 70)}
	nu := mapCoordinates(ot.Cloud{Points: drawNormal(rng, 90, 2, 0.6)}, func(v float64) float64 { return v + 0.5 })
	mu.Weights[3], mu.Points[5] = 0, mu.Points[6]
	const lambda, h = 0.05, 1e-5
	for _, r := range mustSolve(t, mu, nu, ot.Settings{Lambda: lambda, Tolerance: 1e-12}, allEstimators...) {
		f, err1 := r.FirstPotential(t.Context(), mu.Points)
		g, err2 := r.SecondPotential(t.Context(), nu.Points)
		images, err3 := r.Map(t.Context())
		parts, err4 := r.Parts(t.Context())
		if err := errors.Join(err1, err2, err3, err4); err != nil {
			t.Fatal(err)
		}
		assertClose(t, "potentials at the points themselves", floats.Distance(f, r.F, 2)+floats.Distance(g, r.G, 2), 0, 1e-8)
		// The entropy is λ times the derivative of the value in λ.
		at := func(factor float64) float64 {
			return mustSolve(t, mu, nu, ot.Settings{Lambda: lambda * factor, Tolerance: 1e-12}, r.Estimator)[0].Value
		}
		assertClose(t, "entropy", parts.Entropy, (at(1+h)-at(1-h))/(2*h), 1e-7)
		assertClose(t, "transport", parts.Transport, r.Value-parts.Entropy, 1e-14)
		if r.Estimator == ot.Plugin {
			mean := 0.0
			for i, a := range getMasses(mu) {
				mean += a * images[i][0]
			}
			for _, y := range nu.Points {
				mean -= y[0] / 90
			}
			assertClose(t, "mean of the plug-in's map", mean, 0, 1e-12)
			continue
		}
		for i, x := range mu.Points[:8] {
			sides, _ := r.FirstPotential(t.Context(), [][]float64{{x[0] + h, x[1]}, {x[0] - h, x[1]}})
			assertClose(t, "map", images[i][0], x[0]-(sides[0]-sides[1])/(4*h), 1e-6)
		}
	}
}

func TestAutomaticLambdaOnSimpleData(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	many := ot.Cloud{Points: drawNormal(rng, 500, 3, 1)}
	late := func(v float64) float64 { return v + 1e9 }
	scores := func(shift float64) ot.Cloud {
		return mapCoordinates(ot.Cloud{Points: drawNormal(rng, 3000, 2, 1)}, func(v float64) float64 { return math.Round(min(max(2*v+shift, 1), 5)) })
	}
	for name, pair := range map[string][2]ot.Cloud{
		"one against many":        {{Points: [][]float64{{1, 2, 3}}}, many},
		"a zero among timestamps": {mapCoordinates(many, late), {Points: append(mapCoordinates(many, late).Points[:77], []float64{0, 0, 0})}},
		"identical":               {many, many},
		"two points":              {{Points: [][]float64{{1}}}, {Points: [][]float64{{3}}}},
		"integer scores":          {scores(3), scores(3.4)},
	} {
		r := mustSolve(t, pair[0], pair[1], ot.Settings{}, ot.S, ot.R, ot.Plugin)
		assertClose(t, name, r[0].Value, r[2].Value, 2e-3*r[2].Value)
		assertClose(t, name, r[1].Value, r[2].Value, 2e-3*r[2].Value)
	}
}

func TestErrors(t *testing.T) {
	point := ot.Cloud{Points: [][]float64{{0, 0}, {1, 1}}}
	for expected, c := range map[string]struct {
		mu ot.Measure
		s  ot.Settings
	}{
		"is nil":                   {},
		"is empty":                 {mu: ot.Cloud{}},
		"coordinates at index 1":   {mu: ot.Cloud{Points: [][]float64{{0, 0}, {1}}}},
		"NaN at index 0":           {mu: ot.Cloud{Points: [][]float64{{0, math.NaN()}}}},
		"dimension 1 and ν has 2":  {mu: ot.Cloud{Points: [][]float64{{0}}}},
		"weight -1 at index 1":     {mu: ot.Cloud{Points: point.Points, Weights: []float64{1, -1}}},
		"no mass":                  {mu: ot.Cloud{Points: point.Points, Weights: []float64{0, 0}}},
		"2 points and 1 weights":   {mu: ot.Cloud{Points: point.Points, Weights: []float64{1}}},
		"the same kind":            {mu: ot.Grid{Shape: []int{1}, Mass: []float64{1}}},
		"one mass for each cell":   {mu: ot.Grid{Shape: []int{2, 2}, Mass: []float64{1}}},
		"λ is -1":                  {point, ot.Settings{Lambda: -1}},
		"the tolerance is 1e-20":   {point, ot.Settings{Tolerance: 1e-20}},
		`no kernel "x"`:            {point, ot.Settings{Kernel: "x"}},
		"there is no Estimator(9)": {point, ot.Settings{Estimator: 9}},
	} {
		if _, err := ot.Solve(t.Context(), c.mu, point, c.s); !errors.Is(err, ot.ErrInput) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an input error with %q", err, expected)
		}
	}
	rng := rand.New(rand.NewPCG(6, 6))
	mu, nu := ot.Cloud{Points: drawNormal(rng, 1200, 2, 1)}, ot.Cloud{Points: drawNormal(rng, 1100, 2, 0.5)}
	if r, err := ot.Solve(t.Context(), mu, nu, ot.Settings{Lambda: 1e-3, MaxIterations: 3}); r != nil || !errors.As(err, new(*ot.ConvergenceError)) {
		t.Errorf("three iterations gave %v", err)
	}
	few := ot.Cloud{Points: mu.Points[:7]}
	if _, err := ot.Solve(t.Context(), few, point, ot.Settings{Lambda: 1e-25}); !errors.As(err, new(*ot.ConvergenceError)) {
		t.Errorf("a λ that float64 cannot resolve gave %v", err)
	}
	for _, e := range allEstimators {
		for _, sweeps := range []int{0, 1, 4} {
			ctx, cancel := context.WithCancel(t.Context())
			count := 0
			observe := func(ot.Step) {
				if count++; count > sweeps {
					cancel()
				}
			}
			if sweeps == 0 {
				cancel()
			}
			if _, err := ot.Solve(ctx, mu, nu, ot.Settings{Estimator: e, Lambda: 1e-3, Observe: observe}); !errors.Is(err, context.Canceled) {
				t.Errorf("cancelling %v gave %v", e, err)
			}
			cancel()
		}
	}
}

// The default tolerance lets the solver use float32, and promises 10⁻⁶ of the scale all the same.
func TestDefaultAccuracy(t *testing.T) {
	worst := 0.0
	for seed := range uint64(120) {
		rng := rand.New(rand.NewPCG(seed, 9))
		n, d := int(math.Pow(1500, rng.Float64()))+1, 1+rng.IntN(12)
		mu, nu := ot.Cloud{Points: drawNormal(rng, n, d, 1)}, ot.Cloud{Points: drawNormal(rng, n+rng.IntN(9), d, 0.9)}
		if seed%2 == 0 {
			mu.Weights = drawWeights(rng, n)
		}
		s := ot.Settings{Lambda: math.Pow(10, 3*rng.Float64()-1.5), Kernel: ot.Kernels()[int(seed)%len(ot.Kernels())]}
		actual := mustSolve(t, mu, nu, s, ot.T, ot.S, ot.R)
		s.Tolerance = 1e-11
		for k, expected := range mustSolve(t, mu, nu, s, ot.T, ot.S, ot.R) {
			worst = max(worst, math.Abs(actual[k].Value-expected.Value))
		}
	}
	t.Log(worst)
	assertClose(t, "the worst error", worst, 0, 2e-6) // the mean cost is about 2
}

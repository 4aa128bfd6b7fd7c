package torus_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
	"github.com/w2lab/w2lab/pkg/torus"
)

func requireValue[V any](v V, err error) V {
	if err != nil {
		log.Panic(err)
	}
	return v
}

func assertClose(t *testing.T, name any, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance*max(1, math.Abs(expected))) {
		t.Errorf("%v: got %.12g, expected %.12g", name, actual, expected)
	}
}

type estimates struct {
	M                       int
	Lambda, T, S, R, Plugin float64
}

func (e estimates) assertSolverMatches(t *testing.T, shape []int, a, b []float64) {
	for _, kernel := range ot.Kernels() {
		results := requireValue(ot.SolveAll(t.Context(), ot.Grid{Shape: shape, Mass: a, Periodic: true}, ot.Grid{Shape: shape, Mass: b, Periodic: true},
			ot.Settings{Lambda: e.Lambda, Kernel: kernel}, ot.T, ot.S, ot.R, ot.Plugin))
		for k, expected := range []float64{e.T, e.S, e.R, e.Plugin} {
			assertClose(t, fmt.Sprint(results[k].Estimator, shape, kernel), results[k].Value, expected, 1e-8)
		}
	}
}

func TestReference(t *testing.T) {
	var ref struct {
		Circle struct {
			Mu, Nu    [][3]float64
			W2        float64   `json:"w2_squared"`
			Map       []float64 `json:"map_at_k_over_16"`
			Potential []float64 `json:"potential_at_k_over_16"`
			Fisher    struct{ Geodesic, Mu, Nu float64 }
			Cells     struct{ Mu, Nu []float64 } `json:"cells_m8"`
			Grids     []estimates
		}
		Plane struct {
			estimates
			A, B [][]float64
		}
	}
	if err := json.Unmarshal(requireValue(os.ReadFile("testdata/torus.json")), &ref); err != nil || len(ref.Circle.Grids) == 0 {
		t.Fatal(err)
	}
	density := func(parts [][3]float64) *torus.Density {
		var components []torus.Component
		for _, p := range parts {
			components = append(components, torus.Component{Weight: p[0], Centre: p[1], Concentration: p[2]})
		}
		return requireValue(torus.NewDensity(components...))
	}
	expected := ref.Circle
	mu, nu := density(expected.Mu), density(expected.Nu)
	c := requireValue(torus.NewCircle(mu, nu))
	assertClose(t, "W₂²", c.Cost(), expected.W2, 1e-8)
	for k := range 16 {
		x := float64(k) / 16
		phi, _ := c.Potentials(x)
		_, psi := c.Potentials(c.Map(x))
		assertClose(t, "map", c.Map(x), expected.Map[k], 1e-8)
		assertClose(t, "φ", phi, expected.Potential[k]-expected.Potential[0], 1e-8)
		assertClose(t, "φ + ψ", phi+psi, (expected.Map[k]-x)*(expected.Map[k]-x), 1e-8)
	}
	k := c.Constants()
	assertClose(t, "I₀(μ,ν)", k.Fisher, expected.Fisher.Geodesic, 1e-8)
	assertClose(t, "I₀(μ,μ)", k.FisherMu, expected.Fisher.Mu, 1e-8)
	assertClose(t, "I₀(ν,ν)", k.FisherNu, expected.Fisher.Nu, 1e-8)
	for cell := range 8 {
		assertClose(t, "cell of μ", mu.Cells(8)[cell], expected.Cells.Mu[cell], 1e-8)
		assertClose(t, "cell of ν", nu.Cells(8)[cell], expected.Cells.Nu[cell], 1e-8)
	}
	for _, g := range expected.Grids {
		g.assertSolverMatches(t, []int{g.M}, mu.Cells(g.M), nu.Cells(g.M))
	}
	ref.Plane.assertSolverMatches(t, []int{6, 6}, slices.Concat(ref.Plane.A...), slices.Concat(ref.Plane.B...))
}

// The discrete solver shares no code with the truth, and must come near it on a fine grid.
func TestTruthInThePlane(t *testing.T) {
	nu := requireValue(torus.NewDensity(torus.Component{Weight: 1}, torus.Component{Weight: 1, Centre: 0.3, Concentration: 1}))
	circle := requireValue(torus.NewCircle(requireValue(torus.NewDensity(torus.Component{Weight: 1, Concentration: 0.5})), nu))
	for _, transport := range []torus.Transport{requireValue(torus.NewWarp(0.5, nu, nu)), torus.Product{circle, circle}} {
		const m = 48
		a, b, err := transport.Cells(m)
		if err != nil {
			t.Fatal(err)
		}
		r := requireValue(ot.Solve(t.Context(), ot.Grid{Shape: []int{m, m}, Mass: a, Periodic: true}, ot.Grid{Shape: []int{m, m}, Mass: b, Periodic: true},
			ot.Settings{Estimator: ot.R, Lambda: 1e-3}))
		assertClose(t, "cost over the truth", r.Value/transport.Cost(), 1, 0.01)
		phi0, psi0 := transport.Potentials([]float64{0, 0})
		phi, psi := transport.Potentials([]float64{0.25, 0.125})
		assertClose(t, "φ", r.F[12*m+6]-r.F[0], phi-phi0, 2e-4)
		assertClose(t, "ψ", r.G[12*m+6]-r.G[0], psi-psi0, 2e-4)
	}
}

func TestInvalidDensities(t *testing.T) {
	for _, parts := range [][]torus.Component{nil, {{Weight: 0}}, {{Weight: 2}, {Weight: -1}}, {{Weight: 1, Concentration: -1}}, {{Weight: 1, Centre: math.NaN()}}} {
		if _, err := torus.NewDensity(parts...); err == nil {
			t.Errorf("%v was accepted", parts)
		}
	}
	spike := requireValue(torus.NewDensity(torus.Component{Weight: 1, Concentration: 500}))
	if _, err := torus.NewCircle(spike, spike); !errors.Is(err, torus.ErrAccuracy) {
		t.Errorf("a density that is nearly 0 gave %v", err)
	}
}

func ExampleNewCircle() {
	mu := requireValue(torus.NewDensity(torus.Component{Weight: 1, Centre: 0.95, Concentration: 10}))
	nu := requireValue(torus.NewDensity(torus.Component{Weight: 1, Centre: 0.05, Concentration: 10}))
	fmt.Printf("%.3f\n", requireValue(torus.NewCircle(mu, nu)).Cost()) // about a tenth of a turn, across zero
	// Output: 0.010
}

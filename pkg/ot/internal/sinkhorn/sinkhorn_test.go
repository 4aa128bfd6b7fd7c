package sinkhorn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// newSquares returns the geometry of two samples of n points, from the unit square and from a warp of it.
func newSquares(ctx context.Context, n int, method string, isSelf bool) *geometry.Cloud {
	rng := rand.New(rand.NewPCG(5, uint64(n)))
	var sides [2]*geometry.Points
	for k := range sides {
		points := make([][]float64, n)
		for i := range points {
			points[i] = []float64{math.Pow(rng.Float64(), 1+0.5*float64(k)), rng.Float64()}
		}
		sides[k], _ = geometry.NewPoints(points, slices.Repeat([]float64{1 / float64(n)}, n))
	}
	geometry.Centre(sides[0], sides[1])
	if isSelf {
		sides[1] = sides[0]
	}
	return geometry.NewCloud(geometry.Env{Context: ctx, Threads: 1, Kernels: kernel.Sets[0], Method: method}, sides[0], sides[1])
}

// assertMarginals rebuilds the plan one pair at a time.
func assertMarginals(t *testing.T, geo *geometry.Cloud, s Solution, tolerance float64) {
	t.Helper()
	a, b := geo.GetWeights()
	first, second := make([]float64, len(a)), make([]float64, len(b))
	for i := range a {
		for j := range b {
			mass := a[i] * b[j] * math.Exp((s.F[i]+s.G[j]-geo.GetCost(i, j))/s.Eps)
			first[i] += mass
			second[j] += mass
		}
	}
	if actual := max(floats.Distance(first, a, 1), floats.Distance(second, b, 1)); s.Status != Converged || actual > 1.5*tolerance {
		t.Errorf("status %d with a marginal error of %g, expected convergence to %g", s.Status, actual, tolerance)
	}
}

func TestEachAcceleratorAloneSavesSweeps(t *testing.T) {
	for name, c := range map[string]struct {
		accelerator Accelerator
		n           int
		eps         float64
		method      string
		isSelf      bool
	}{
		"aggregation":       {Aggregation, 1500, 3e-3, geometry.BlockSparseName, false},
		"Anderson":          {Anderson, 200, 1e-2, geometry.DenseName, false},
		"coarse correction": {CoarseCorrection, 1500, 4e-2, geometry.DenseName, false},
		"Newton":            {Newton, 200, 1e-3, geometry.DenseName, false},
		"over-relaxation":   {OverRelaxation, 200, 1, geometry.DenseName, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var sweepCounts []int
			for _, enabled := range []Accelerator{0, c.accelerator} {
				geo := newSquares(t.Context(), c.n, c.method, c.isSelf)
				s := Solve(geo, c.eps, nil, Options{Tolerance: 1e-5, MaxIterations: 1e5, IsSelf: c.isSelf, Disabled: AllAccelerators &^ enabled})
				assertMarginals(t, geo, s, 1e-5)
				sweepCounts = append(sweepCounts, s.Iterations)
			}
			if 3*sweepCounts[1] > 2*sweepCounts[0] {
				t.Errorf("%d sweeps with it and %d without, expected a saving of a third", sweepCounts[1], sweepCounts[0])
			}
		})
	}
}

func TestPlainIteratesRaiseTheDual(t *testing.T) {
	geo, previous := newSquares(t.Context(), 50, "", false), math.Inf(-1)
	s := Solve(geo, 0.02, nil, Options{Tolerance: 1e-6, MaxIterations: 1e4, Plain: true, Observe: func(step Step) {
		if step.Eps != 0.02 || step.Dual[0] < previous-1e-8 || step.Dual[1] < step.Dual[0]-1e-8 {
			t.Errorf("sweep %d at ε = %g has the duals %v after %g", step.Iteration, step.Eps, step.Dual, previous)
		}
		previous = step.Dual[1]
	}})
	assertMarginals(t, geo, s, 1e-6)
}

func TestStatusNamesTheReasonToStop(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for expected, actual := range map[Status]Solution{
		IterationLimit: Solve(newSquares(t.Context(), 50, "", false), 1e-3, nil, Options{Tolerance: 1e-5, MaxIterations: 2}),
		RoundoffLimit:  Solve(newSquares(t.Context(), 5, "", false), 1e-25, nil, Options{Tolerance: 1e-5, MaxIterations: 1e4}),
		Cancelled:      Solve(newSquares(cancelled, 50, "", false), 1, nil, Options{Tolerance: 1e-5, MaxIterations: 100}),
	} {
		if actual.Status != expected {
			t.Errorf("got status %d, expected %d", actual.Status, expected)
		}
	}
}

func TestSolveToEntropyStopsNearTheTarget(t *testing.T) {
	geo := newSquares(t.Context(), 400, "", false)
	s := SolveToEntropy(geo, 2, Options{Tolerance: 0.02, MaxIterations: 1000})
	a, b := geo.GetWeights()
	entropy := 0.0
	for i := range a {
		for j := range b {
			if p := b[j] * math.Exp((s.F[i]+s.G[j]-geo.GetCost(i, j))/s.Eps); p > 0 {
				entropy -= a[i] * p * math.Log(p)
			}
		}
	}
	if math.Abs(entropy-2) > 0.6 {
		t.Errorf("the rows have a mean entropy of %g, expected about 2", entropy)
	}
}

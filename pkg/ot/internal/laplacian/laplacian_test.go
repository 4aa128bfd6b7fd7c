package laplacian

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// A long ring with uneven weights is too stiff for the diagonal alone.
func TestSolveRecoversKnownSolution(t *testing.T) {
	const half = 500
	rng := rand.New(rand.NewPCG(1, 1))
	expected, rhs, ground := make([]float64, 2*half), make([]float64, 2*half), slices.Repeat([]float64{1e-7}, 2*half)
	for v := range expected {
		expected[v] = math.Sin(2 * math.Pi * float64(v%half) / half)
		rhs[v] = ground[v] * expected[v]
	}
	var edges []Edge
	for u := range int32(half) {
		for step := range int32(4) {
			e := Edge{u, half + (u+step)%half, math.Exp(2 * rng.NormFloat64())}
			flow := e.Weight * (expected[e.U] - expected[e.V])
			edges, rhs[e.U], rhs[e.V] = append(edges, e), rhs[e.U]+flow, rhs[e.V]-flow
		}
	}
	s := New(edges, ground, half, false)
	if gap := floats.Distance(s.Solve(rhs, 1e-9), expected, math.Inf(1)); gap > 1e-6 || !s.IsStiff() {
		t.Errorf("off by %g; factorized: %v", gap, s.IsStiff())
	}
}

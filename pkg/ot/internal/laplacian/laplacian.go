// Package laplacian solves linear systems in the Laplacian of a weighted graph whose
// vertices are also connected to ground, which makes the matrix positive definite.
package laplacian

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Edge joins two vertices with a positive weight.
type Edge struct {
	U, V   int32
	Weight float64
}

// A System is the matrix with (Lx)_u = ground_u·x_u + Σ_v w_uv·(x_u − x_v).
type System struct {
	edges            []Edge
	ground, diagonal []float64
	first            int
	factor           *factor
}

// New returns the system of the edges, which it keeps. No edge may join two of the first
// vertices. If the system is known to be stiff, it is factorized at once.
func New(edges []Edge, ground []float64, first int, stiff bool) *System {
	s := &System{edges: edges, ground: ground, diagonal: slices.Clone(ground), first: first}
	for _, e := range edges {
		s.diagonal[e.U] += e.Weight
		s.diagonal[e.V] += e.Weight
	}
	if stiff {
		s.factor = factorizeLaplacian(edges, ground, first)
	}
	return s
}

// IsStiff reports whether the system needed a factorization.
func (s *System) IsStiff() bool { return s.factor != nil }

// Solve returns an x with Lx ≈ rhs, by conjugate gradients, to the given relative residual.
// It scales by the diagonal as long as that is enough, and else by an approximate factorization.
func (s *System) Solve(rhs []float64, tolerance float64) []float64 {
	const maxIterations = 48 // iterations that cost about as much as a factorization
	x, converged := s.runConjugateGradients(rhs, tolerance, maxIterations)
	if !converged && s.factor == nil {
		s.factor = factorizeLaplacian(s.edges, s.ground, s.first)
		x, _ = s.runConjugateGradients(rhs, tolerance, maxIterations)
	}
	return x
}

func (s *System) runConjugateGradients(rhs []float64, tolerance float64, limit int) (x []float64, converged bool) {
	n := len(rhs)
	x, r, z, q := make([]float64, n), slices.Clone(rhs), make([]float64, n), make([]float64, n)
	computeSquaredNorm := func() (sum float64) {
		for u, v := range r {
			sum += v * v / s.diagonal[u]
		}
		return sum
	}
	s.applyPreconditioner(z, r)
	p, energy := slices.Clone(z), floats.Dot(r, z)
	normTarget, energyTarget := tolerance*tolerance*computeSquaredNorm(), tolerance*tolerance*energy
	for range limit {
		s.multiplyVector(q, p)
		curvature := floats.Dot(p, q)
		if !(curvature > 0) {
			return x, true
		}
		floats.AddScaled(x, energy/curvature, p)
		floats.AddScaled(r, -energy/curvature, q)
		s.applyPreconditioner(z, r)
		next := floats.Dot(r, z)
		if next <= energyTarget && computeSquaredNorm() <= 16*normTarget {
			return x, true
		}
		floats.AddScaledTo(p, z, next/energy, p)
		energy = next
	}
	return x, false
}

func (s *System) multiplyVector(dst, x []float64) {
	floats.MulTo(dst, s.ground, x)
	for _, e := range s.edges {
		flow := e.Weight * (x[e.U] - x[e.V])
		dst[e.U] += flow
		dst[e.V] -= flow
	}
}

func (s *System) applyPreconditioner(dst, r []float64) {
	if s.factor == nil {
		floats.DivTo(dst, r, s.diagonal)
		return
	}
	copy(dst, r)
	s.factor.solveInPlace(dst)
}

// Package sinkhorn solves entropic transport on any geometry by maximizing the dual in the
// columns' potential. The initializer, the ε schedule, the precision policy, each accelerator,
// the line search and the stopping rule have one file each; solver.go combines them.
package sinkhorn

import (
	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// An Accelerator is a set of the methods that speed up Sinkhorn's iteration.
type Accelerator int

// The accelerators.
const (
	Aggregation Accelerator = 1 << iota
	Anderson
	CoarseCorrection
	Newton
	OverRelaxation
	AllAccelerators = Aggregation | Anderson | CoarseCorrection | Newton | OverRelaxation
)

// Options control a solve.
type Options struct {
	Tolerance float64 // of the marginal L1 error
	// ValueTolerance, if positive, also bounds the estimated error of the value.
	ValueTolerance float64
	// Residuals, if not nil, makes that estimate sharper than one from the largest cost.
	Residuals geometry.ResidualEstimator
	// MassQuantum, if positive, divides every weight of both measures.
	MassQuantum   float64
	MaxIterations int
	// IsSelf says that the two measures are the same. That problem is well conditioned at any ε.
	IsSelf   bool
	Disabled Accelerator
	// Plain asks for Sinkhorn's own iterates from the potential zero.
	Plain bool
	// Observe, if not nil, is called after each sweep of the full problem.
	Observe func(Step)
}

func (o Options) isEnabled(a Accelerator) bool { return !o.Plain && o.Disabled&a == 0 }

// A Step is the state after a sweep. Dual has the dual objective after each of its two halves.
type Step struct {
	Eps, Error float64
	Iteration  int
	Dual       [2]float64
}

// A Solution is a pair of potentials at one ε.
type Solution struct {
	Eps        float64
	F, G       []float64
	Value      float64
	ValueError ValueError
	Error      float64 // the marginal L1 error that was last measured
	Iterations int     // sweeps of the full problem
	Status     Status

	coarseGuess []float64 // the G that a coarse problem suggested at this ε, if any
}

// Solve returns the optimal potentials at ε. If nearby is not nil, it is the solution at a similar ε.
func Solve(geo geometry.Geometry, eps float64, nearby *Solution, o Options) Solution {
	s := newSolver(geo, o)
	initial := initializer{s, nearby}
	switch {
	case o.IsSelf:
		initial.startSelf(eps)
		s.runLevel(eps, s.getTolerance(eps), o.MaxIterations)
	case o.Plain || min(len(s.a), len(s.b)) == 1:
		s.runLevel(eps, s.getTolerance(eps), o.MaxIterations)
	case nearby != nil && nearby.coarseGuess == nil:
		initial.copyNearby()
		newSchedule(s, eps, 0).runEpsilonScaling(eps)
	default:
		newSchedule(s, eps, 0).runEpsilonScaling(initial.startFromCoarse(eps))
	}
	return s.getSolution()
}

// minRelativeEps is the least ε over the largest cost that SolveToEntropy tries: float64 then
// still resolves an exponent to about 10⁻⁵.
const minRelativeEps = 1e-11

// SolveToEntropy returns rough potentials at the first ε at which the plan's rows have at most
// the given mean entropy, or at the smallest ε that it reaches.
func SolveToEntropy(geo geometry.Sampler, entropy float64, o Options) Solution {
	s := newSolver(geo, o)
	_, largest := geo.GetScale()
	minEps := max(minRelativeEps*largest, 1e-290)
	newSchedule(s, minEps, entropy).runEpsilonScaling(initializer{solver: s}.startFromCoarse(minEps))
	return s.getSolution()
}

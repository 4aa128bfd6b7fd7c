package sinkhorn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

const (
	coarseTolerance         = 2e-3 // below the sampling error of a subsample of up to 10⁵ points
	coarseAccuracy          = 1e-3 // of the passes between a coarse problem and the full one
	coarseEntropy           = 2.0  // a coarse plan with rows of less entropy fits its own sample, not the full problem
	maxCoarseIterations     = 1000
	maxCoarseSelfIterations = 20 // a self term needs about five
	coldStartRatio          = 32 // the largest cost over an ε at which Sinkhorn converges in a few sweeps from zero
)

// An initializer sets a solver's first potential: coarse to fine (Schmitzer 2019), and from
// the solution at a nearby ε if there is one.
type initializer struct {
	*solver
	nearby *Solution
}

func (n initializer) copyNearby() {
	copy(n.current.f, n.nearby.F)
	copy(n.current.g, n.nearby.G)
}

// startFromCoarse takes the potential from a coarse problem, if there is one, and returns the
// ε at which to continue towards the given one.
func (n initializer) startFromCoarse(eps float64) (startEps float64) {
	coarse, prolongation := geometry.Coarsen(n.geo)
	if coarse == nil {
		_, largest := n.geo.GetScale()
		return max(eps, largest/coldStartRatio)
	}
	s := newSolver(coarse, Options{Tolerance: coarseTolerance, MaxIterations: maxCoarseIterations, Disabled: n.Disabled})
	newSchedule(s, eps, coarseEntropy).runEpsilonScaling(initializer{solver: s}.startFromCoarse(eps))
	prolongation.Softmin(s.eps, coarseAccuracy, n.current.g, s.current.f)
	if s.eps == eps {
		n.correctWarmStart(eps)
	}
	return max(eps, s.eps/minLevelRatio)
}

// maxCoarseDiagonal is the mass on the diagonal of a coarse self plan above which it fits its own sample.
// The potential zero is then the better start.
const maxCoarseDiagonal = 0.1

// startSelf sets the first potential of a self term.
func (n initializer) startSelf(eps float64) {
	coarse, prolongation := geometry.Coarsen(n.geo)
	if coarse != nil && !n.Plain && (n.nearby == nil || n.nearby.coarseGuess != nil) {
		rough := Solve(coarse, eps, nil, Options{IsSelf: true, Tolerance: coarseTolerance, MaxIterations: maxCoarseSelfIterations})
		weights, _ := coarse.GetWeights()
		diagonal := 0.0
		for i, a := range weights {
			diagonal += a * a * math.Exp(2*rough.F[i]/eps)
		}
		if diagonal <= maxCoarseDiagonal {
			prolongation.Softmin(eps, coarseAccuracy, n.current.g, rough.F)
			n.correctWarmStart(eps)
		}
	} else if n.nearby != nil {
		floats.ScaleTo(n.current.g, eps/n.nearby.Eps, n.nearby.G)
	}
	for i, f := range n.current.g { // no point can send itself more than its mass
		if f > eps/4 {
			n.current.g[i] = min(f, -eps/2*math.Log(n.a[i]))
		}
	}
}

// correctWarmStart records the coarse guess, and subtracts the error that it had at the nearby ε.
func (n initializer) correctWarmStart(eps float64) {
	n.coarseGuess = slices.Clone(n.current.g)
	if n.nearby != nil && n.nearby.coarseGuess != nil {
		correction := floats.SubTo(n.current.step, n.nearby.G, n.nearby.coarseGuess)
		floats.AddScaled(n.current.g, n.nearby.Eps/eps, correction)
	}
}

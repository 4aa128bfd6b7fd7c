package sinkhorn

import (
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

const (
	// maxImbalance is the net residual of an isolated group, in points, that a level may leave. With
	// less than half a point misplaced, the next level has no point to move across the gap.
	maxImbalance = 0.3
	// maxBalanceSweeps is the sweeps with an imbalance after which a level that meets its tolerance ends anyway.
	maxBalanceSweeps = 20
	// A restart begins at the squared gap over restartSquareRatio, or at longStepMargin times Newton's radius.
	restartSquareRatio, longStepMargin = 8, 8
	// The cost of a restart: sweepsPerLevel dense sweeps at each level, in nanoseconds of a nominal core.
	sweepsPerLevel       = 5
	densePairNanoseconds = 0.3
	// An imbalance is given restartTimeFraction of that cost, and at least minImbalanceSweeps.
	restartTimeFraction = 0.25
	minImbalanceSweeps  = 6
	// Newton's method is far from its quadratic regime after maxLongSteps with a radius above longStepRadius.
	longStepRadius, maxLongSteps = 20, 2
	// maxMisplacedPoints is the marginal error, in points, that the levels of a restart may leave. 2 to 6 work alike.
	maxMisplacedPoints = 3
)

// An imbalanceRule watches outliers and far clusters. A small marginal error can hide a point on the
// wrong side of a gap, and that is cheap to correct only at an ε near the squared gap.
type imbalanceRule struct {
	imbalance, square         float64
	nanoseconds               float64 // spent at this ε with an imbalance
	sweepCount, longStepCount int
}

// observeState measures the imbalance of the solver's current state.
func (r *imbalanceRule) observeState(s *solver) {
	groups, hasGroups := s.geo.(geometry.ImbalanceFinder)
	sampler, hasCost := s.geo.(geometry.Sampler)
	if !hasGroups || !hasCost || s.IsSelf || s.Plain {
		return
	}
	r.imbalance, r.square = groups.FindImbalance(s.eps, maxImbalance, s.current.gradient)
	if s.mayRestart && s.newton != nil && s.newton.radius > longStepRadius {
		r.longStepCount++
	}
	if r.longStepCount >= maxLongSteps { // the potential is off by about the radius, wherever that is
		r.imbalance, r.square = 1, max(r.square, restartSquareRatio*longStepMargin*s.eps*s.newton.radius)
		r.sweepCount += minImbalanceSweeps
	}
	if r.isBalanced() {
		return
	}
	r.sweepCount++
	r.nanoseconds += sampler.EstimateSweepNanoseconds()
	if s.newton != nil {
		r.nanoseconds += newtonNanosecondsPerPoint * float64(len(s.a)+len(s.b))
	}
}

func (r *imbalanceRule) isBalanced() bool { return r.imbalance <= maxImbalance }

// isStuck reports whether only the imbalance keeps a level from ending, and first-order steps do not reduce it.
func (r *imbalanceRule) isStuck(history []float64, tolerance float64) bool {
	return !r.isBalanced() && history[len(history)-1] <= tolerance && hasStalled(history, stallWindow)
}

// allowsNextLevel reports whether a level that meets its tolerance may end.
func (r *imbalanceRule) allowsNextLevel() bool {
	return r.isBalanced() || r.sweepCount > maxBalanceSweeps
}

// getRestartEps returns the ε at which the unbalanced groups are connected to the rest.
func (r *imbalanceRule) getRestartEps() float64 { return r.square / restartSquareRatio }

// isRestartCheaper reports whether the imbalance has taken a fraction of the time that a restart from above would.
func (r *imbalanceRule) isRestartCheaper(s *solver) bool {
	if r.isBalanced() || r.sweepCount < minImbalanceSweeps || r.getRestartEps() < levelRatio*s.eps {
		return false
	}
	levelCount := math.Log(r.getRestartEps()/s.eps) / math.Log(levelRatio)
	return r.nanoseconds > restartTimeFraction*levelCount*sweepsPerLevel*densePairNanoseconds*float64(len(s.a))*float64(len(s.b))
}

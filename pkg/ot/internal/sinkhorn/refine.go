package sinkhorn

import "github.com/w2lab/w2lab/pkg/ot/internal/geometry"

// firstRefinementBudget is the sweeps after which the first-order estimate of the gap is checked by a sharper one.
const firstRefinementBudget = 30

// Refine continues from a converged solution until Options.ValueTolerance is met, and adds its
// iterations to the solution's. Where rounding prevents that, it returns the most accurate
// solution that it has met. Its status is then still Converged, since the marginals are.
func Refine(geo geometry.Geometry, start Solution, o Options) Solution {
	s := newSolver(geo, o)
	s.iterations, s.coarseGuess = start.Iterations, start.coarseGuess
	initializer{s, &start}.copyNearby()
	best, tolerance := start, s.getTolerance(start.Eps)
	// finishStage keeps the stage's solution if it is the best, and reports whether another stage may do better.
	finishStage := func() (shouldContinue bool) {
		candidate := s.getSolution()
		if candidate.Eps != start.Eps || candidate.Error > max(tolerance, start.Error) {
			return s.status == Stalled
		}
		if sampler, ok := geo.(geometry.Sampler); ok && !o.IsSelf && candidate.ValueError.Gap > o.ValueTolerance && s.canSweep() {
			candidate.ValueError.Gap = min(candidate.ValueError.Gap, boundGapByDecrement(s, sampler))
		}
		if candidate.ValueError.GetTotal() < best.ValueError.GetTotal() {
			best = candidate
		}
		return s.status == Stalled && candidate.ValueError.Gap > o.ValueTolerance
	}
	sweepBudgets := []int{firstRefinementBudget, levelBudget}
	if start.ValueError.Isolated > o.ValueTolerance { // first order is most pessimistic across a gap that mass crosses
		sweepBudgets = []int{0, firstRefinementBudget, levelBudget}
	}
	if o.Plain {
		sweepBudgets = []int{o.MaxIterations}
	}
	shouldContinue := true
	for k := 0; k < len(sweepBudgets) && shouldContinue; k++ {
		s.runLevel(start.Eps, tolerance, sweepBudgets[k])
		shouldContinue = finishStage()
	}
	if shouldContinue && !o.IsSelf {
		// A small mass must cross a gap far wider than the kernel. It does so in a few sweeps at a large ε.
		schedule := newSchedule(s, start.Eps, 0)
		schedule.restartsLeft, schedule.levelTolerance = 1, min(s.current.stoppingError/tighteningRatio, maxLevelTolerance)
		_, largest := geo.GetScale()
		schedule.runEpsilonScaling(largest)
		finishStage()
	}
	best.Iterations, best.Status = s.iterations, Converged
	if s.status == Cancelled || s.status == IterationLimit {
		best.Status = s.status
	}
	return best
}

package sinkhorn

import "math"

const (
	backtrackRatio = 0.25 // of the way from Sinkhorn's iterate to the rejected one; 0.1 to 0.5 is usual
	maxBacktracks  = 8    // after which the step is within 2⁻¹⁶ of Sinkhorn's
)

// A lineSearch rejects an accelerated step that lowers the dual. It shortens a Newton step, and
// replaces any other with Sinkhorn's, which always ascends.
type lineSearch struct{ *solver }

// backtrackStep replaces the solver's next state until it ascends, and returns the number of replacements.
func (l lineSearch) backtrackStep() (count int) {
	current, next := l.current, l.next
	for canShorten := true; canShorten && !isAscent(current, next) && l.canSweep(); count++ {
		canShorten = l.newton != nil && count < maxBacktracks && !math.IsNaN(next.dual)
		for j, g := range current.g {
			if canShorten {
				next.g[j] = g + current.step[j] + backtrackRatio*(next.g[j]-g-current.step[j])
			} else {
				next.g[j] = g + current.step[j]
			}
		}
		l.mixer.resetHistory()
		l.correction = nil
		l.evaluateNext()
	}
	return count
}

// isAscent compares the duals or, where they differ by no more than rounding, integrates the gradient.
func isAscent(current, next *state) bool {
	change := next.dual - current.dual
	if !(math.Abs(change) <= current.dualRoundoff+next.dualRoundoff) {
		return change > 0
	}
	change = 0
	for j, g := range current.g {
		change += (current.gradient[j] + next.gradient[j]) * (next.g[j] - g)
	}
	return change >= 0 || next.stoppingError < current.stoppingError
}

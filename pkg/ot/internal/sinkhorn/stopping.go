package sinkhorn

// A Status is the reason for which an iteration stopped.
type Status int

// The statuses.
const (
	Running        Status = iota
	Converged             // the error is within the tolerance
	Stalled               // one level of the ε schedule used up its sweeps
	Unbalanced            // an isolated group has the wrong mass, which a larger ε corrects sooner
	IterationLimit        // Options.MaxIterations was reached
	RoundoffLimit         // rounding hides the error
	Cancelled             // the context is done
)

// isFinal reports whether no further sweep is allowed or useful.
func (s Status) isFinal() bool { return s >= IterationLimit }

const (
	// A marginal error below its round-off counts as converged while that round-off is at most
	// this multiple of the tolerance, or at most harmlessRoundoff, which the value cannot show.
	maxRoundoffRatio = 30
	harmlessRoundoff = 1e-6
	// wideKernelRatio is the ε, in typical costs, above which the tolerance falls as 1/ε.
	wideKernelRatio = 16
	minTolerance    = 1e-13 // about 500 ulps
)

// A stoppingRule ends the iteration at one ε.
type stoppingRule struct {
	tolerance float64
	deadline  int // the iteration at which the level counts as stalled
}

func (r stoppingRule) getStatus(s *solver, history []float64) Status {
	x := s.current
	hiddenByRoundoff := x.marginalRoundoff > max(maxRoundoffRatio*r.tolerance, harmlessRoundoff) && x.marginalError <= x.marginalRoundoff
	switch {
	case s.env.Err() != nil:
		return Cancelled
	case hiddenByRoundoff && s.precision.accuracy <= r.tolerance:
		return RoundoffLimit
	case x.stoppingError <= r.tolerance && (!s.needsBalance || s.imbalance.allowsNextLevel()):
		return Converged
	case s.ValueTolerance == 0 && x.marginalError <= x.marginalRoundoff && s.precision.isExhausted(x) && hasStalled(history, stallWindow):
		return Converged // as far as float64 can tell, and within maxRoundoffRatio of the tolerance
	case s.iterations >= s.MaxIterations:
		return IterationLimit
	case s.mayRestart && s.imbalance.isRestartCheaper(s):
		return Unbalanced
	case s.iterations >= r.deadline:
		return Stalled
	}
	return Running
}

func (s *solver) canSweep() bool { return s.iterations < s.MaxIterations && s.env.Err() == nil }

// getTolerance is tighter where ε is large, since a marginal error moves the potentials by ε times as much.
func (s *solver) getTolerance(eps float64) float64 {
	typical, _ := s.geo.GetScale()
	if eps < wideKernelRatio*typical {
		return s.Tolerance
	}
	return min(s.Tolerance, max(s.Tolerance*wideKernelRatio*typical/eps, minTolerance))
}

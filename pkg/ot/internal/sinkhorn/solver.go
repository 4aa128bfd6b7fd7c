package sinkhorn

import (
	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A solver maximizes the dual as a function of g.
type solver struct {
	Options
	geo           geometry.Geometry
	env           geometry.Env
	a, b          []float64
	current, next *state
	coarseGuess   []float64
	eps           float64
	iterations    int
	status        Status

	needsBalance bool // the level ends only without an imbalance
	mayRestart   bool // an imbalance may end it
	imbalance    imbalanceRule
	precision    precisionPolicy
	mixer        *anderson
	correction   *coarseCorrection // nil where it does not apply
	aggregation  aggregation
	newton       *newton // nil until Sinkhorn's steps prove slow
}

func newSolver(geo geometry.Geometry, o Options) *solver {
	s := &solver{Options: o, geo: geo, env: geo.GetEnv()}
	s.a, s.b = geo.GetWeights()
	s.current, s.next = newState(len(s.a), len(s.b)), newState(len(s.a), len(s.b))
	s.mixer = newAnderson(s.b)
	return s
}

// runLevel runs at one ε until the stopping rule ends it. The sweepBudget counts only the sweeps
// after which no faster method is left to try.
func (s *solver) runLevel(eps, tolerance float64, sweepBudget int) Status {
	s.eps = eps
	s.precision = newPrecisionPolicy(tolerance, s.getValueAccuracy(), s.Plain)
	s.mixer.resetHistory()
	s.newton.discardHessian()
	s.aggregation, s.imbalance = aggregation{}, imbalanceRule{}
	s.evaluateState(s.current)
	rule := stoppingRule{tolerance, s.iterations + sweepBudget}
	var history []float64
	for {
		if s.precision.needsConfirmation(s.current) {
			s.precision.accuracy = min(tolerance, s.precision.accuracy)
			s.evaluateState(s.current)
		}
		if s.needsBalance || s.mayRestart {
			s.imbalance.observeState(s)
		}
		s.status = rule.getStatus(s, history)
		if s.status != Running {
			return s.status
		}
		history = append(history, s.current.stoppingError)
		s.precision.updateAccuracy(s.current, history)
		if s.newton == nil && !s.IsSelf {
			if s.chooseAccelerators(history, tolerance) {
				rule.deadline = s.iterations + sweepBudget
			}
		}
		s.takeStep()
	}
}

// getValueAccuracy returns the accuracy at which the round-off of the value is within ValueTolerance.
func (s *solver) getValueAccuracy() float64 {
	if s.ValueTolerance == 0 {
		return 1
	}
	return s.ValueTolerance / (2 * roundoffMargin * s.eps)
}

// chooseAccelerators starts Newton's method or the coarse correction where they pay,
// and reports whether Newton's method is available.
func (s *solver) chooseAccelerators(history []float64, tolerance float64) bool {
	sampler, available := s.geo.(geometry.Sampler)
	available = available && s.isEnabled(Newton)
	if available && (isNewtonFaster(sampler, history, tolerance) || s.imbalance.isStuck(history, tolerance)) {
		s.newton = newNewton(sampler)
		s.correction = nil
	} else if len(history) == 1 && s.isEnabled(CoarseCorrection) {
		s.correction = newCoarseCorrection(s)
	}
	return available
}

// takeStep moves to a state with a dual that is not lower.
func (s *solver) takeStep() {
	accelerated := s.proposeStep()
	s.evaluateNext()
	backtrackCount := 0
	if accelerated {
		backtrackCount = lineSearch{s}.backtrackStep()
	}
	s.newton.updateTrustRegion(s.current, s.next, s.eps, backtrackCount)
	s.aggregation.recordStep(backtrackCount)
	s.current, s.next = s.next, s.current
}

// proposeStep sets next.g, and reports whether it differs from Sinkhorn's own iterate.
func (s *solver) proposeStep() (accelerated bool) {
	direction := s.current.step
	switch {
	case s.newton != nil:
		direction, accelerated = s.newton.computeDirection(s), true
	case s.correction == nil && s.aggregation.prepareSystem(s):
		direction, accelerated = s.aggregation.computeDirection(s), true
	case s.IsSelf && s.isEnabled(OverRelaxation):
		direction, accelerated = newOverRelaxation(s.geo, s.eps).scaleStep(s.next.step, direction, s.b), true
	}
	if s.isEnabled(Anderson) {
		mixed := s.mixer.mixSteps(s.next.g, s.current.g, direction)
		accelerated = accelerated || mixed
	} else {
		floats.AddTo(s.next.g, s.current.g, direction)
	}
	if s.correction == nil {
		return accelerated
	}
	residual := s.next.step
	copy(residual, direction)
	if s.isEnabled(Anderson) {
		s.mixer.getResidual(residual)
	}
	s.correction.correctStep(s.next.g, residual)
	return true
}

func (s *solver) evaluateNext() {
	copy(s.next.f, s.current.f)
	s.evaluateState(s.next)
}

func (s *solver) getSolution() Solution {
	x := s.current
	solution := Solution{
		Eps: s.eps, F: x.f, G: x.applyStep(), Value: x.dual + x.gain, Error: x.marginalError,
		ValueError: s.estimateValueError(x),
		Iterations: s.iterations, Status: s.status, coarseGuess: s.coarseGuess,
	}
	if s.status == RoundoffLimit {
		solution.Error = x.marginalRoundoff
	}
	if s.IsSelf {
		solution.F = solution.G
	}
	return solution
}

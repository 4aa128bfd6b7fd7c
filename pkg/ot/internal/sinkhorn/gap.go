package sinkhorn

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A ValueError is an estimate of a value's distance from the optimum.
type ValueError struct {
	Gap      float64 // between the dual and its maximum
	Roundoff float64 // of the dual
	// Isolated is the part of the gap from columns that are far from the others, or whose marginal is
	// wrong by much of its size. It is of first order in the marginal error; the rest is of second order.
	Isolated float64
	noise    float64 // the part of the gap from residuals within their round-off
}

// GetTotal returns the estimate.
func (e ValueError) GetTotal() float64 { return e.Gap + e.Roundoff }

const (
	// pathFactor allows for the cost of a move being the square of the sum of its legs in the tree,
	// and for a potential that differs by as much the wrong way.
	pathFactor = 6
	// roundoffMargin turns the mean round-off of a geometry's model into one that is rarely exceeded.
	roundoffMargin = 4
	// Of the marginals' round-off, the value keeps the bias of the exponential, and a random part
	// that falls with the norm of the weights. Both follow from the dense geometry's model.
	systematicRoundoff, randomRoundoff = 0.15, 4
	// quantumMargin: a set of points that lacks mass lacks a whole quantum, which adds two to the marginal error.
	quantumMargin = 2
	// selfGapFactor is 2 for the halved step of a self term, times 2 for the dual not being quadratic.
	selfGapFactor = 4
	ulp           = 0x1p-52
	termsPerUlp   = 32 // a dot product of n terms is off by about √n/termsPerUlp ulps
)

// estimateValueError needs no further sweep. The plan is optimal for its own marginals, so by the
// triangle inequality the gap is about the cost of correcting those, plus a cross term with the value.
func (s *solver) estimateValueError(x *state) (e ValueError) {
	magnitude := 0.0
	for j, b := range s.b {
		magnitude += b * math.Abs(x.g[j])
	}
	if !s.IsSelf {
		for i, a := range s.a {
			magnitude += a * math.Abs(x.f[i])
		}
	}
	sumUlps := 2 + math.Sqrt(float64(max(len(s.a), len(s.b))))/termsPerUlp
	surviving := 1.0
	if s.geo.GetName() == geometry.DenseName { // whose error is rounding alone
		surviving = min(1, systematicRoundoff+randomRoundoff*math.Sqrt(max(floats.Dot(s.a, s.a), floats.Dot(s.b, s.b))))
	}
	e.Roundoff = roundoffMargin*surviving*s.eps*x.marginalRoundoff + sumUlps*ulp*magnitude
	e.Gap = math.Abs(floats.Dot(x.gradient, x.step))
	if s.IsSelf { // its Hessian is at least the diagonal
		e.Gap *= selfGapFactor
		e.Isolated = e.Gap
		return e
	}
	cost := geometry.ResidualCost{Eps: s.eps, Roundoff: roundoffMargin * x.marginalRoundoff, Value: math.Abs(x.dual)}
	cost.IsFeasible = x.marginalError+x.marginalRoundoff < s.MassQuantum/quantumMargin
	if s.Residuals != nil {
		s.Residuals.AddResidualCost(&cost, x.gradient)
	} else {
		_, largest := s.geo.GetScale()
		for j, b := range s.b {
			cost.AddMove(x.gradient[j], b, largest, false)
		}
	}
	crossTerm := 2 * math.Sqrt(math.Abs(x.dual)) * math.Sqrt(cost.Relative)
	if cost.IsFeasible {
		crossTerm = 0
	}
	e.Isolated = e.Gap + pathFactor*cost.Isolated
	e.Gap += pathFactor*cost.Direct + crossTerm
	e.noise = e.Gap * cost.Noise / (cost.Direct + math.SmallestNonzeroFloat64)
	return e
}

// measureError sets the error on which the iteration stops: the marginal error or, if that is
// larger, the gap beyond its round-off, scaled so that ValueTolerance becomes Tolerance.
func (s *solver) measureError(x *state) {
	x.stoppingError = x.marginalError
	if s.ValueTolerance == 0 {
		return
	}
	e := s.estimateValueError(x)
	if s.precision.isExhausted(x) {
		e.Gap -= e.noise
	}
	x.stoppingError = max(x.marginalError, s.Tolerance*(e.Gap/s.ValueTolerance))
}

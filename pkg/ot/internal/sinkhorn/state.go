package sinkhorn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// summationRoundoff bounds the relative error of a long float64 sum: about 50 ulps.
const summationRoundoff = 1e-14

// maxNormalizedMarginal bounds the marginals, and their ratios to their mean, that a constant is
// fitted to. Beyond it the exponentials may be clamped.
const maxNormalizedMarginal = 1e30

// A state is a potential g with the quantities that one sweep gives for it.
type state struct {
	g, f             []float64 // f = softmin(g); a self term does not use f
	step             []float64 // Sinkhorn's update of g, which never lowers the dual
	gradient         []float64 // b minus the plan's second marginal
	marginalError    float64   // the L1 norm of the gradient
	stoppingError    float64   // see measureError
	dual             float64
	gain             float64 // what the step adds to the dual
	marginalRoundoff float64
	dualRoundoff     float64
}

func newState(rowCount, m int) *state {
	buffer := make([]float64, rowCount+3*m)
	return &state{g: buffer[:m], step: buffer[m : 2*m], gradient: buffer[2*m : 3*m], f: buffer[3*m:]}
}

// evaluateState sweeps once and fills in the state of x.g.
func (s *solver) evaluateState(x *state) {
	if s.IsSelf {
		x.marginalRoundoff = s.geo.SelfSweep(s.eps, s.precision.accuracy, x.g, x.step)
	} else {
		x.marginalRoundoff = s.geo.Sweep(s.eps, s.precision.accuracy, x.f, x.g, x.step)
	}
	rate := math.Log2E / s.eps
	for j, g := range x.g {
		x.step[j] -= g
		x.gradient[j] = -x.step[j] * rate
		if x.gradient[j] > kernel.MaxExponent64 {
			x.gradient[j] = kernel.MaxExponent64
		}
	}
	s.env.Kernels.Exp2(x.gradient, x.gradient) // the marginal over b
	var marginalError, missingMass, magnitude, gain float64
	if s.IsSelf && !s.Plain {
		s.normalizeSelf(x)
	}
	var marginal []float64
	if reporter, ok := s.geo.(geometry.MarginalReporter); ok && !s.IsSelf {
		marginal = reporter.GetMarginal()
	}
	for j, b := range s.b {
		x.gradient[j] = b - b*x.gradient[j]
		if j < len(marginal) && marginal[j] > 0 {
			x.gradient[j] = b - marginal[j]
		}
		marginalError += math.Abs(x.gradient[j])
		missingMass += x.gradient[j]
		magnitude += b * math.Abs(x.g[j])
		gain += b * x.step[j]
	}
	x.marginalError, x.gain = marginalError, gain
	x.dualRoundoff = s.eps*x.marginalRoundoff + summationRoundoff*magnitude
	x.dual = floats.Dot(s.b, x.g)
	if s.IsSelf {
		// Both potentials move together, so half the step is enough.
		floats.Scale(0.5, x.step)
		x.dual = 2*x.dual + s.eps*missingMass
		x.gain = 0
	} else {
		x.dual += floats.Dot(s.a, x.f)
		x.dualRoundoff += summationRoundoff * math.Abs(x.dual)
	}
	s.measureError(x)
	s.iterations++
	if s.Observe != nil && s.env.Err() == nil {
		s.Observe(Step{s.eps, x.marginalError, s.iterations, [2]float64{x.dual, x.dual + x.gain}})
	}
}

// normalizeSelf adds to a self term's potential the constant that gives its plan the mass one,
// which takes no sweep. x.gradient holds the marginal over b.
func (s *solver) normalizeSelf(x *state) {
	mass := floats.Dot(s.b, x.gradient)
	if slices.Max(x.gradient) > maxNormalizedMarginal*mass || mass < 1/maxNormalizedMarginal {
		return
	}
	shift := -s.eps / 2 * math.Log(mass)
	floats.AddConst(shift, x.g)
	floats.AddConst(-2*shift, x.step)
	floats.Scale(1/mass, x.gradient)
}

// applyStep returns the potential after the second half of the sweep.
func (x *state) applyStep() []float64 { return floats.AddTo(make([]float64, len(x.g)), x.g, x.step) }

const medianSampleSize = 33

// estimateMedian returns the weighted median of a systematic sample of the values.
func estimateMedian(values, weights []float64) float64 {
	sample, cumulative := make([]float64, 0, medianSampleSize+1), 0.5
	for j, w := range weights {
		for cumulative += w * medianSampleSize; cumulative >= 1; cumulative-- {
			sample = append(sample, values[j])
		}
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

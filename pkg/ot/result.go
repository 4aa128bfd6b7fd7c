package ot

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A Result is an estimate of W₂². Its methods may be called from many goroutines.
type Result struct {
	Estimator Estimator
	Lambda    float64 // 0 for the plug-in
	Value     float64
	// ErrorEstimate is the numerical error of Value: its distance from the exact value of this
	// estimator on these measures. It says nothing of the estimator's bias against W₂².
	ErrorEstimate float64
	// BelowResolution says that float64 cannot resolve the value. Value is then 0, and the size of
	// the exact value is at most ErrorEstimate.
	BelowResolution bool
	// Low and High are the ends of a 95% interval for W₂², for an estimator that has one.
	Low, High float64
	// StandardError is the spread of Value over repeated samples, to first order. It leaves out
	// the bias, runs high for small samples, and is not valid for S and R when μ = ν. For grids it is 0.
	StandardError float64
	// F and G are the estimator's potentials at the points of μ and of ν, each with mean zero.
	F, G []float64
	// Iterations is the number of passes over all pairs, summed over the estimator's solves.
	Iterations int
	// MarginalError is the largest L1 error in the marginals with which one of those solves ended.
	MarginalError float64
	// Geometry is the method that solved the term from μ to ν, such as [GeometryDense].
	Geometry string
	// Plan is the optimal plan of the plug-in, ordered by From, and nil for the other estimators.
	Plan []Flow

	sides    [2]*side
	settings Settings
	terms    []weightedTerm
	mean     [2]float64 // taken from F and G
}

// A Flow is the mass that a plan moves from a point of μ to a point of ν.
type Flow struct {
	From, To int
	Mass     float64
}

type weightedTerm struct {
	coefficient float64
	*term
}

// visitPotentials visits the terms that add to the potential of one side: with the coefficient,
// the space at the term's other end, and the geometry's potentials at the two ends.
func (r *Result) visitPotentials(side int, visit func(coefficient, eps float64, other space, own, otherPotential []float64)) {
	for _, t := range r.terms {
		switch {
		case t.from == side && t.to == side:
			visit(2*t.coefficient, t.Eps, r.sides[side].space, t.F, t.G)
		case t.from == side:
			visit(t.coefficient, t.Eps, r.sides[t.to].space, t.F, t.G)
		case t.to == side:
			visit(t.coefficient, t.Eps, r.sides[t.from].space, t.G, t.F)
		}
	}
}

// sumTerms returns the value. The coefficients of the terms from μ to ν add up to one, so the offset counts once.
func (r *Result) sumTerms(sides [2]*side) (value float64) {
	for _, t := range r.terms {
		value += t.coefficient * t.Value
	}
	return value + getOffsetValue(sides[0].space, sides[1].space)
}

// assembleFields fills in the exported fields from the terms.
func (r *Result) assembleFields(p *problem) {
	r.sides, r.settings, r.Geometry = p.sides, p.Settings, r.terms[0].geometryName
	for _, t := range r.terms {
		r.Iterations, r.MarginalError = r.Iterations+t.Iterations, max(r.MarginalError, t.Error)
	}
	r.Value = r.sumTerms(p.sides)
	if r.Estimator != R && !r.settings.HeatKernel {
		r.Value = max(r.Value, 0) // which only rounding can violate
	}
	r.F, r.G = r.sumPotentials(p.env, 0), r.sumPotentials(p.env, 1)
	if _, sampled := r.sides[0].space.(cloudSpace); sampled {
		for k, potential := range [][]float64{r.F, r.G} {
			r.StandardError = math.Hypot(r.StandardError, r.sides[k].computeStandardError(potential))
		}
	}
}

// computeStandardError returns that of the mean of a centred potential: the root of Σ (w·f)² over the draws.
func (s *side) computeStandardError(potential []float64) float64 {
	terms := floats.MulTo(make([]float64, len(potential)), s.weights, potential)
	if s.drawCount > 0 {
		for i, w := range s.weights {
			terms[i] = math.Sqrt(w/s.drawCount) * potential[i]
		}
	}
	return floats.Norm(terms, 2)
}

// validateCall checks the receiver and the context of an exported method.
func (r *Result) validateCall(ctx context.Context) error {
	switch {
	case r == nil || len(r.terms) == 0:
		return errNoResult
	case ctx == nil:
		return errNilContext
	}
	return nil
}

func (r *Result) sumPotentials(env geometry.Env, k int) []float64 {
	s := r.sides[k]
	sum, _ := s.getOffset(r.sides[1-k].space)
	var weightless []float64
	r.visitPotentials(k, func(coefficient, eps float64, other space, own, otherPotential []float64) {
		floats.AddScaled(sum, coefficient, own)
		if slices.Contains(s.index, -1) {
			weightless = addScaled(weightless, coefficient, computeCTransform(env, s.getWeightless(env), other, eps, otherPotential))
		}
	})
	r.mean[k] = floats.Dot(s.getMasses(), sum)
	potential := gatherValues(s.index, sum, weightless)
	floats.AddConst(-r.mean[k], potential)
	return potential
}

func addScaled(sum []float64, scale float64, x []float64) []float64 {
	if sum == nil {
		sum = make([]float64, len(x))
	}
	floats.AddScaled(sum, scale, x)
	return sum
}

// gatherValues returns a value for each of the caller's points, from those of a space and of its weightless points.
func gatherValues[V any](index []int, values, weightless []V) []V {
	out := make([]V, len(index))
	for i, k := range index {
		if k >= 0 {
			out[i] = values[k]
		} else {
			out[i], weightless = weightless[0], weightless[1:]
		}
	}
	return out
}

package ot

import (
	"cmp"
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

const (
	// At the default tolerance a value is within 10⁻³ of its own size and 10⁻⁶ of the cost scale.
	relativeErrorRatio = 1e-3 / DefaultTolerance
	scaleErrorRatio    = 1e-6 / DefaultTolerance
	// At a much tighter tolerance, the error over the cost scale is at most this multiple of it.
	tightScaleErrorRatio = 100
	// refinementMargin is the fraction of the allowed error that a refinement aims at, since the value changes with it.
	refinementMargin = 0.4
	// unresolvedReduction is by how much the error must fall while it is as large as the value itself.
	unresolvedReduction = 1e-4
	maxRefinements      = 8 // 32 digits at that rate
	halfUlp             = 0x1p-53
)

// refineValue tightens the terms of a result until its value is accurate relative to its own size,
// and returns its error. If float64 cannot resolve the value, isResolved is false.
func (p *problem) refineValue(r *Result) (estimate float64, isResolved bool, err error) {
	relativeTolerance := relativeErrorRatio * max(p.Tolerance, DefaultTolerance)
	for refinement := 0; ; refinement++ {
		value := math.Abs(r.sumTerms(p.sides))
		terms := mergeTerms(r.terms)
		estimate = p.estimateCentringError(value)
		coefficientSum := 0.0
		for _, t := range terms {
			estimate += math.Abs(t.coefficient) * t.ValueError.GetTotal()
			coefficientSum += math.Abs(t.coefficient)
		}
		if estimate <= relativeTolerance*value || relativeTolerance >= 1 {
			return estimate, true, nil
		}
		// The error is spread by each term's current share, so that accurate terms are left alone.
		budget := refinementMargin * max(relativeTolerance*value, unresolvedReduction*estimate)
		improved := false
		for _, t := range terms {
			current := t.ValueError.GetTotal()
			tolerance := budget / 2 * max(1/coefficientSum, current/estimate)
			if current <= tolerance || t.isAtRoundoff || refinement == maxRefinements {
				continue
			}
			refined, err := p.refineTerm(t.term, tolerance)
			if err != nil {
				return 0, false, err
			}
			r.replaceSolution(t.term, refined)
			improved = true
		}
		if !improved {
			return estimate, false, nil
		}
	}
}

// mergeTerms adds up the coefficients of terms that share a solution, whose errors then cancel.
func mergeTerms(terms []weightedTerm) (merged []weightedTerm) {
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].sharesSolution(t.term) {
			merged[last].coefficient += t.coefficient
			if merged[last].coefficient == 0 {
				merged = merged[:last]
			}
		} else {
			merged = append(merged, t)
		}
	}
	return merged
}

func (t *term) sharesSolution(other *term) bool { return &t.F[0] == &other.F[0] }

// replaceSolution replaces the terms that share a solution. They may be shared with other results, and are not changed.
func (r *Result) replaceSolution(old, refined *term) {
	for k, t := range r.terms {
		if t.sharesSolution(old) {
			replacement := *refined
			replacement.termKey = t.termKey
			r.terms[k].term = &replacement
		}
	}
}

// estimateCentringError returns the error of a value from the rounding of the centred coordinates and of the offset.
func (p *problem) estimateCentringError(value float64) float64 {
	from, isCloud := p.sides[0].space.(cloudSpace)
	if !isCloud || p.areIdentical() {
		return 0
	}
	to := p.sides[1].space.(cloudSpace)
	first, _ := from.GetSquaredRadii()
	second, _ := to.GetSquaredRadii()
	displacement := halfUlp * (math.Sqrt(first) + math.Sqrt(second))
	offset := math.Sqrt(from.ComputeCentreGap(to.Points))
	return displacement*(displacement+2*math.Sqrt(value)+8*offset) + 8*halfUlp*offset*offset
}

// needsScaleRefinement returns the tolerance for a term whose isolated columns may put it off by too
// much of the cost scale.
func (p *problem) needsScaleRefinement(e sinkhorn.ValueError, scale float64) (tolerance float64, needed bool) {
	tolerance = scale * max(scaleErrorRatio*p.Tolerance, min(scaleErrorRatio*DefaultTolerance, tightScaleErrorRatio*p.Tolerance))
	return tolerance, e.Isolated > tolerance && tolerance > 0 && !p.Plain
}

// getMassQuantum returns the greatest mass that divides all weights of two unweighted or counted clouds, and else 0.
func (p *problem) getMassQuantum() float64 {
	var drawCounts [2]int64
	for k, s := range p.sides {
		cloud, isCloud := s.measure.(Cloud)
		if !isCloud || cloud.Counts == nil && cloud.getGivenMasses() != nil || s.drawCount > maxCount {
			return 0
		}
		drawCounts[k] = cmp.Or(int64(s.drawCount), int64(len(cloud.Points)))
	}
	divisor := drawCounts[0]
	for rest := drawCounts[1]; rest > 0; {
		divisor, rest = rest, divisor%rest
	}
	return float64(divisor) / float64(drawCounts[0]) / float64(drawCounts[1])
}

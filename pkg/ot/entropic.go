package ot

import (
	"math"
	"sync/atomic"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

// solveEntropic computes an estimator that is a sum of entropic terms.
func (p *problem) solveEntropic(r *Result, terms []Term) error {
	if p.Lambda == 0 {
		p.Lambda = chooseLambda(p.env, p.sides)
	}
	r.Lambda = p.Lambda
	for _, part := range terms {
		t, err := p.getTerm(part.getKey())
		if err != nil {
			return err
		}
		r.terms = append(r.terms, weightedTerm{part.Coefficient, t})
	}
	estimate, isResolved, err := p.refineValue(r)
	if err != nil {
		return err
	}
	r.assembleFields(p)
	r.ErrorEstimate = estimate
	if !isResolved {
		r.Value, r.ErrorEstimate, r.BelowResolution = 0, math.Abs(r.Value)+estimate, true
	}
	return nil
}

// getTerm returns an entropic term, which it solves on the first request.
func (p *problem) getTerm(key termKey) (*term, error) {
	if t := p.solved[key]; t != nil {
		return t, nil
	}
	if selfKey := p.getSolvedKey(key); key != selfKey {
		self, err := p.getTerm(selfKey)
		if err != nil {
			return nil, err
		}
		shared := *self
		shared.termKey = key
		return &shared, nil
	}
	p.progress.beginStage(key.getShare())
	t, err := p.solveTerm(key)
	if err == nil {
		p.solved[key] = t
	}
	return t, err
}

// getSolvedKey returns the term whose solution serves the given one. Between equal spaces all three terms are one.
func (p *problem) getSolvedKey(key termKey) termKey {
	if !p.Plain && p.sides[0].isEqual(p.sides[1].space) {
		return termKey{0, 0, key.lambdaFactor}
	}
	return key
}

// maxRelativeEps is the ε over the largest cost beyond which T no longer changes, while its
// round-off would grow with ε. It is near the inverse square root of the float64 precision.
const maxRelativeEps = 3e7

// A termSolver is the geometry and the options of one entropic term.
type termSolver struct {
	termKey
	geo         geometry.Geometry
	transposed  bool
	stage       string
	lambda, eps float64
	options     sinkhorn.Options
}

func (p *problem) newTermSolver(key termKey) termSolver {
	explicit, transposed := p.newGeometry(key)
	s := termSolver{termKey: key, transposed: transposed, stage: sideNames[key.from] + " to " + sideNames[key.to], lambda: key.lambdaFactor * p.Lambda}
	s.eps = 2 * s.lambda
	if _, largest := explicit.GetScale(); largest > 0 && !p.HeatKernel {
		s.eps = min(s.eps, maxRelativeEps*largest)
	}
	offset := 0.0
	if key.from != key.to && p.Observe != nil {
		offset = getOffsetValue(p.sides[0].space, p.sides[1].space)
	}
	s.geo = p.approximateGeometry(explicit, s.eps)
	s.options = sinkhorn.Options{
		Tolerance: p.Tolerance, MaxIterations: p.MaxIterations, Plain: p.Plain, IsSelf: key.from == key.to, MassQuantum: p.getMassQuantum(),
		Observe: p.progress.wrapObserver(p.newObserver(s.stage, offset), s.eps, p.Tolerance),
	}
	s.options.Residuals, _ = explicit.(geometry.ResidualEstimator)
	return s
}

// newTerm returns the term of a solution, or the error if it has not converged.
func (s termSolver) newTerm(solution sinkhorn.Solution) (*term, error) {
	if solution.Status != sinkhorn.Converged || solution.Eps != s.eps {
		last := Step{Stage: s.stage, Lambda: solution.Eps / 2, Iteration: solution.Iterations, MarginalError: solution.Error}
		return nil, &ConvergenceError{Step: last, Target: s.lambda, Tolerance: s.options.Tolerance}
	}
	if _, largest := s.geo.GetScale(); s.eps < 2*s.lambda {
		solution.ValueError.Roundoff += largest / maxRelativeEps
	}
	return &term{termKey: s.termKey, Solution: transposeIf(s.transposed, solution), geometryName: s.geo.GetName(), entropy: new(atomic.Pointer[float64])}, nil
}

func (p *problem) solveTerm(key termKey) (*term, error) {
	s := p.newTermSolver(key)
	var nearby *sinkhorn.Solution
	if first := p.solved[termKey{key.from, key.to, 1}]; first != nil && !p.Plain {
		nearby = new(transposeIf(s.transposed, first.Solution))
	} else {
		nearby = p.findLineStart(s)
	}
	t, err := s.newTerm(sinkhorn.Solve(s.geo, s.eps, nearby, s.options))
	if err != nil {
		return nil, err
	}
	typical, _ := s.geo.GetScale()
	if tolerance, needed := p.needsScaleRefinement(t.ValueError, min(typical, math.Abs(t.Value))); needed {
		return s.refineSolution(t, tolerance)
	}
	return t, nil
}

// maxLineStartEps is the ε, in typical costs, below which exact transport on a line is the better start.
const maxLineStartEps = 1e-3

// findLineStart returns the duals of exact transport if sorting gives them and ε is small, and else nil.
func (p *problem) findLineStart(s termSolver) *sinkhorn.Solution {
	cloud, isCloud := s.geo.(*geometry.Cloud)
	if typical, _ := s.geo.GetScale(); !isCloud || p.sides[0].getDimension() > 1 || s.from == s.to || p.Plain || s.eps > maxLineStartEps*typical {
		return nil
	}
	duals := p.newMassTable().newProblem(cloud, s.transposed).SolveSorted()
	return &sinkhorn.Solution{F: duals.F, G: duals.G}
}

func (p *problem) refineTerm(t *term, valueTolerance float64) (*term, error) {
	return p.newTermSolver(p.getSolvedKey(t.termKey)).refineSolution(t, valueTolerance)
}

// refineSolution continues a term until the error of its value is within valueTolerance, or rounding prevents that.
func (s termSolver) refineSolution(t *term, valueTolerance float64) (*term, error) {
	s.options.ValueTolerance = valueTolerance
	refined, err := s.newTerm(sinkhorn.Refine(s.geo, transposeIf(s.transposed, t.Solution), s.options))
	if err != nil {
		return nil, err
	}
	refined.isAtRoundoff = refined.ValueError.GetTotal() > 2*valueTolerance
	return refined, nil
}

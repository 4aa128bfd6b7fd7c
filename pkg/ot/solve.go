package ot

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

// Solve estimates W₂² between two measures. Its error wraps [ErrInput], or is a
// [*ConvergenceError], or is that of the context.
func Solve(ctx context.Context, mu, nu Measure, s Settings) (*Result, error) {
	results, err := SolveAll(ctx, mu, nu, s, s.Estimator)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// SolveAll is [Solve] for several estimators, which share what they have in common: T, S and R
// together cost what R does. Each result is the same as if it had been requested alone.
func SolveAll(ctx context.Context, mu, nu Measure, s Settings, estimators ...Estimator) ([]*Result, error) {
	p, err := newProblem(ctx, mu, nu, s)
	if err != nil {
		return nil, err
	}
	for _, e := range estimators {
		if !e.isDefined() {
			return nil, newInputError("there is no %v", e)
		}
	}
	p.progress = newProgressTracker(p.Progress, estimators)
	var results []*Result
	for _, e := range estimators {
		r, definition := &Result{Estimator: e}, estimatorDefinitions[e]
		err := definition.solve(p, r, definition.terms)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	p.sides[0].measure, p.sides[1].measure = nil, nil // the results must not keep the caller's data
	p.progress.reportFraction(1)
	return results, nil
}

// A problem is the validated arguments of one call, and the terms that it has solved.
type problem struct {
	Settings
	env      geometry.Env
	sides    [2]*side
	solved   map[termKey]*term
	progress *progressTracker
}

// minParallelPoints is the size from which preparing a cloud takes longer than waking a thread.
const minParallelPoints = 1000

func newProblem(ctx context.Context, mu, nu Measure, s Settings) (*problem, error) {
	s, err := s.applyDefaults()
	measures := [2]Measure{dereferenceMeasure(mu), dereferenceMeasure(nu)}
	switch {
	case err != nil:
		return nil, err
	case ctx == nil:
		return nil, errNilContext
	case measures[0] == nil || measures[1] == nil:
		return nil, newInputError("a measure is nil")
	}
	p := &problem{Settings: s, env: s.newEnv(ctx), solved: map[termKey]*term{}}
	env := p.env
	if cloud, ok := measures[1].(Cloud); !ok || len(cloud.Points) < minParallelPoints {
		env.Threads = 1
	}
	var errs [2]error
	env.RunTasks(2, func(_, k int) { p.sides[k], errs[k] = measures[k].newSide(env, sideNames[k], s) })
	if err := cmp.Or(errs[0], errs[1], ctx.Err()); err != nil {
		return nil, err
	}
	return p, p.sides[0].alignWith(p.sides[1].space)
}

// areIdentical reports whether the two measures are the same as given, before any rounding.
func (p *problem) areIdentical() bool {
	if !p.sides[0].isEqual(p.sides[1].space) {
		return false
	}
	_, isGrid := p.sides[0].measure.(Grid)
	return isGrid || slices.EqualFunc(p.sides[0].listGivenPoints(), p.sides[1].listGivenPoints(), slices.Equal)
}

var sideNames = [2]string{"μ", "ν"}

// A termKey names a transport from one side to another, at a multiple of λ.
type termKey struct {
	from, to     int
	lambdaFactor float64
}

func (t Term) getKey() termKey { return termKey{t.From, t.To, t.LambdaFactor} }

// A term is a solved transport, with the potentials of its geometry.
type term struct {
	termKey
	sinkhorn.Solution
	geometryName string
	entropy      *atomic.Pointer[float64] // of an entropic term, at the default accuracy, once Parts has computed it
	isAtRoundoff bool                     // no refinement can lower the error of its value
	plan         []geometry.Edge          // of exact transport
}

// outlierRatio is the ratio of the two sides' largest squared radii that marks a far outlier.
const outlierRatio = 1e4

// newGeometry returns that of a term. Rows are solved exactly in each sweep, so they go to the side
// with a far outlier, or else to the larger one; transposed says that this is the term's second.
func (p *problem) newGeometry(key termKey) (geo geometry.Explicit, transposed bool) {
	from, to := p.sides[key.from].space, p.sides[key.to].space
	transposed = len(to.getMasses()) > len(from.getMasses())
	if x, ok := from.(cloudSpace); ok {
		_, fromRadius := x.GetSquaredRadii()
		_, toRadius := to.(cloudSpace).GetSquaredRadii()
		transposed = toRadius > outlierRatio*fromRadius || transposed && fromRadius <= outlierRatio*toRadius
	}
	if transposed && !p.Plain {
		return to.newGeometry(p.env, from), true
	}
	return from.newGeometry(p.env, to), false
}

func transposeIf(transposed bool, s sinkhorn.Solution) sinkhorn.Solution {
	if transposed {
		s.F, s.G = s.G, s.F
	}
	return s
}

// newObserver returns the callback of one solve, or nil. It adds offset to the duals.
func (p *problem) newObserver(stage string, offset float64) func(sinkhorn.Step) {
	if p.Observe == nil {
		return nil
	}
	return func(s sinkhorn.Step) {
		p.Observe(Step{stage, s.Eps / 2, s.Iteration, s.Error, [2]float64{s.Dual[0] + offset, s.Dual[1] + offset}})
	}
}

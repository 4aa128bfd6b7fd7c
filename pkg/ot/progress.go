package ot

import (
	"math"

	"github.com/w2lab/w2lab/pkg/ot/internal/sinkhorn"
)

// The shares of a call's time, relative to the first entropic term between the two measures.
// Measured on Gaussian samples of 10⁴ to 10⁵ points at the automatic λ.
const (
	selfTermShare  = 0.15
	warmTermRatio  = 0.6 // of a term that starts from the solution at a nearby λ
	exactTermShare = 2
	otherShare     = 1 // of an estimator that is no sum of terms
)

// A progressTracker turns the progress of each stage into that of the call.
// Its methods are no-ops on a nil receiver.
type progressTracker struct {
	callback               func(fraction float64)
	total, finished, stage float64 // shares of all stages, of the previous ones and of the current one
	reported               float64
}

func newProgressTracker(callback func(float64), estimators []Estimator) *progressTracker {
	if callback == nil {
		return nil
	}
	t, counted := &progressTracker{callback: callback}, map[termKey]bool{}
	for _, e := range estimators {
		if estimatorDefinitions[e].terms == nil {
			t.total += otherShare
		}
		for _, term := range estimatorDefinitions[e].terms {
			if key := term.getKey(); !counted[key] {
				counted[key] = true
				t.total += key.getShare()
			}
		}
	}
	return t
}

func (k termKey) getShare() float64 {
	share := 1.0
	if k.lambdaFactor == 0 {
		return exactTermShare
	}
	if k.lambdaFactor != 1 {
		share *= warmTermRatio
	}
	if k.from == k.to {
		share *= selfTermShare
	}
	return share
}

// beginStage ends the current stage and starts one with the given share.
func (t *progressTracker) beginStage(share float64) {
	if t != nil {
		t.finished += t.stage
		t.stage = share
		t.reportStage(0)
	}
}

// reportStage reports the fraction of the current stage that is done.
func (t *progressTracker) reportStage(fraction float64) {
	if t != nil {
		t.reportFraction((t.finished + min(fraction, 1)*t.stage) / t.total)
	}
}

// getStageCallback returns reportStage, or nil.
func (t *progressTracker) getStageCallback() func(fraction float64) {
	if t == nil {
		return nil
	}
	return t.reportStage
}

// scalingShare is the share of a solve's time at which it reaches its own ε.
const scalingShare = 0.3

// wrapObserver returns an observer that also reports progress: the error falls geometrically to the tolerance.
func (t *progressTracker) wrapObserver(observe func(sinkhorn.Step), eps, tolerance float64) func(sinkhorn.Step) {
	if t == nil {
		return observe
	}
	return func(s sinkhorn.Step) {
		if s.Eps > eps {
			t.reportStage(scalingShare * math.Sqrt(eps/s.Eps))
		} else {
			t.reportStage(math.Log(s.Error) / math.Log(tolerance))
		}
		if observe != nil {
			observe(s)
		}
	}
}

func (t *progressTracker) reportFraction(fraction float64) {
	if t != nil && fraction > t.reported {
		t.reported = min(fraction, 1)
		t.callback(t.reported)
	}
}

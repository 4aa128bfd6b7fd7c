package geometry

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// lowRankErrorRatio is the accuracy over the mean error allowed in one soft minimum: a sweep has
	// two, and the probes may underestimate each by half.
	lowRankErrorRatio   = 4
	minWideKernelFactor = 1.0 / 16 // beyond it the solver itself tightens the accuracy as 1/ε
	singleErrorMargin   = 2        // by which float32's round-off without cancellation must be within that error
	// cancellationRatio is the error over its estimated round-off below which float64 helps more than rank.
	cancellationRatio = 2
	coarsePointsRatio = 2 // the size of the coarse problem over the rank, at which it costs half a sweep
)

// A LowRank is a [Cloud] whose kernel is replaced with a Nyström approximation (Altschuler et al. 2019),
// so that a sweep takes time in proportion to the number of points times the rank.
//
// Each soft minimum measures its own error against exact sums, on a sample by weight and on the tails.
// It grows the rank until that error is within the accuracy, and is passed to the cloud if no rank
// that would save time achieves that.
type LowRank struct {
	Env
	cloud     *Cloud
	balancing *balancing

	// Of the current ε:
	eps       float64
	basis     *nystromBasis // nil after a failure
	sides     [2]*balancedPoints
	rankLimit int
	maxError  float64
	isSingle  bool

	logMasses, sumBuffer []float64
	isFallback           bool // the last sweep was the cloud's
}

// NewLowRank returns the low-rank form of a cloud. It does no work before its first use.
func NewLowRank(cloud *Cloud) *LowRank { return &LowRank{Env: cloud.Env, cloud: cloud} }

// Prepare chooses the anchors for ε, and reports whether they are expected to reach the accuracy
// in less time than the cloud's own sweeps. If Method is LowRankName, the time does not count.
func (l *LowRank) Prepare(eps, accuracy float64) bool {
	// A looser accuracy than the final one would change the kernel between sweeps, which misleads the accelerators.
	l.maxError = min(accuracy, cmp.Or(l.Tolerance, accuracy)) / lowRankErrorRatio
	// The value moves by ε times the bias that the probes leave, which must stay small against the costs.
	if typical, _ := l.GetScale(); eps > typical {
		l.maxError *= max(typical/eps, minWideKernelFactor)
	}
	if eps != l.eps {
		l.eps, l.sides = eps, [2]*balancedPoints{}
		if eps == 0 || !l.buildBasis() {
			l.basis = nil
		}
	}
	l.isSingle = l.isSingle && l.isSingleAccurate()
	return l.basis != nil
}

// GetRank returns the number of anchors, or 0 if the cloud computes the sweeps.
func (l *LowRank) GetRank() int {
	if l.basis == nil {
		return 0
	}
	return l.basis.getRank()
}

// countRoundings returns the relative error of one entry of the kernel, in roundings.
func (l *LowRank) countRoundings() float64 {
	if l.balancing == nil {
		return sumOperations
	}
	return sumOperations + 2*math.Log2E*floats.Sum(l.balancing.variances)/l.eps
}

func (l *LowRank) isSingleAccurate() bool {
	return singleErrorMargin*singleRoundoff*l.countRoundings() <= l.maxError && l.cloud.isSingleValueAccurate(l.eps)
}

func (l *LowRank) estimateRoundoff() float64 {
	if l.isSingle {
		return singleRoundoff * l.countRoundings()
	}
	typical, _ := l.GetScale() // the potentials are rounded at this size
	return doubleRoundoff * (l.countRoundings() + math.Log2E*typical/l.eps)
}

// improveAccuracy changes to float64 or grows the rank, and reports whether either was possible.
func (l *LowRank) improveAccuracy(e passError) bool {
	rank := l.basis.getRank()
	switch {
	case l.Err() != nil, math.IsInf(e.mean, 1):
		return false
	case l.isSingle && e.mean < cancellationRatio*e.roundoff:
		l.isSingle = false
		l.rankLimit = l.findRankLimit()
		return rank <= l.rankLimit
	}
	return rank < l.rankLimit && l.basis.growRank(min(int(rankGrowthRatio*float64(rank))+1, l.rankLimit))
}

func (l *LowRank) newPass(targets, sources *balancedPoints, g []float64) *lowRankPass {
	l.sumBuffer = resizeBuffer(l.sumBuffer, targets.Len())
	return &lowRankPass{LowRank: l, targets: targets, sources: sources, g: g, maxError: l.maxError, sums: l.sumBuffer}
}

// computeSoftmin sets f on the rows if side is 0 and on the columns if it is 1, and returns its mean error
// over ε. If no rank is accurate it leaves f unchanged, and turns low rank off for this ε.
func (l *LowRank) computeSoftmin(side int, f, g []float64) (meanError float64, ok bool) {
	if l.sides[0] == nil {
		l.sides[0] = l.balancing.mapPoints(l.Env, 0, l.cloud.rows, l.eps)
		l.sides[1] = l.sides[0]
		if !l.isSelf() {
			l.sides[1] = l.balancing.mapPoints(l.Env, 1, l.cloud.columns, l.eps)
		}
	}
	for {
		p := l.newPass(l.sides[side], l.sides[1-side], g)
		e := p.computeSums()
		if e.getExcess(l.maxError) <= 1 {
			p.writePotential(f)
			return e.mean + l.estimateRoundoff(), true
		}
		if !l.improveAccuracy(e) {
			l.basis, l.sides = nil, [2]*balancedPoints{}
			return 0, false
		}
	}
}

// GetName implements [Geometry].
func (l *LowRank) GetName() string {
	if l.isFallback {
		return l.cloud.GetName()
	}
	return LowRankName
}

// GetWeights implements [Geometry].
func (l *LowRank) GetWeights() (a, b []float64) { return l.cloud.GetWeights() }

// GetScale implements [Geometry].
func (l *LowRank) GetScale() (typical, largest float64) { return l.cloud.GetScale() }

// Softmin implements [Geometry].
func (l *LowRank) Softmin(eps, accuracy float64, f, g []float64) {
	if l.Prepare(eps, accuracy) {
		if _, ok := l.computeSoftmin(0, f, g); ok {
			return
		}
	}
	l.cloud.Softmin(eps, accuracy, f, g)
}

// Sweep implements [Geometry].
func (l *LowRank) Sweep(eps, accuracy float64, f, g, back []float64) (errorBound float64) {
	l.isFallback = false
	if l.Prepare(eps, accuracy) {
		if rowError, ok := l.computeSoftmin(0, f, g); ok {
			if columnError, ok := l.computeSoftmin(1, back, f); ok {
				return rowError + columnError
			}
		}
	}
	l.isFallback = true
	return l.cloud.Sweep(eps, accuracy, f, g, back)
}

// SelfSweep implements [Geometry].
func (l *LowRank) SelfSweep(eps, accuracy float64, f, back []float64) (errorBound float64) {
	l.isFallback = false
	if l.Prepare(eps, accuracy) {
		if meanError, ok := l.computeSoftmin(0, back, f); ok {
			return meanError
		}
	}
	l.isFallback = true
	return l.cloud.SelfSweep(eps, accuracy, f, back)
}

package geometry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	minRank             = 16
	maxRank             = 2048 // the factorization then takes 67 MB
	maxLowRankDimension = 64   // balancing costs d² a point
	candidatesPerAnchor = 2    // 2 to 4 work alike
	minCandidateCount   = kernel.Rows * kernel.Panel
	rankGrowthRatio     = 1.3
	maxTrialPoints      = 4000 // of each side of the problem on which the rank is first chosen

	// The cost model of the choice, from profiles.
	denseSweepCount         = 3    // at a large ε, with its start from a coarse problem
	lowRankSweepCount       = 4    // from its rougher start
	pointNanoseconds        = 250  // of a low-rank solve for each point, beside its passes
	setupNanoseconds        = 5e5  // of a low-rank solve
	factorStepNanoseconds   = 20   // for each candidate, beside the matrix product
	productNanosecondsRatio = 3    // a float64 multiply-add of the matrix product, which waits for the cache, over a pair's cost for an axis
	maxCostRatio            = 0.8  // of the low-rank solve to the explicit one
	trialCostRatio          = 0.02 // of an attempt that shows no prospect of success to the explicit solve
	predictionMargin        = 1.2  // by which the predicted rank must be within the limit for such a prospect
	minTrialNanoseconds     = 8e5  // of the shortest trial that can fail
	sparseReach             = 2.5  // a block-sparse pass visits about sparseReach·√ε/σ of an axis of deviation σ
	// Along an axis of variance v the data spans about √(1 + widthRatio·v/ε) kernel widths, and the
	// measured ranks are above minRankPerWidth times the product of these.
	widthRatio, minRankPerWidth = 8, 6
)

func estimatePairNanoseconds(kernels *kernel.Set, d int, single bool) float64 {
	const columnCount = 1 << 20 // so many that the cost of a row does not count
	c := Cloud{Env: Env{Kernels: kernels}, rows: &Points{D: d}}
	return c.estimateRowNanoseconds(columnCount, single) / columnCount
}

// estimateFactorStepNanoseconds returns the time to add kernel.Rows anchors at a rank.
func estimateFactorStepNanoseconds(kernels *kernel.Set, candidateCount, rank int) float64 {
	axis := estimatePairNanoseconds(kernels, 1, false) - estimatePairNanoseconds(kernels, 0, false)
	return float64(candidateCount) * (factorStepNanoseconds + productNanosecondsRatio*axis*float64(kernel.Rows*rank))
}

func (l *LowRank) isSelf() bool { return l.cloud.rows == l.cloud.columns }

func (l *LowRank) estimateFactorNanoseconds(rank int) float64 {
	return float64(rank/kernel.Rows) * estimateFactorStepNanoseconds(l.Kernels, countCandidates(rank), rank/2)
}

// estimateSoftminNanoseconds returns the time of a soft minimum between sides of pointCount points together.
func (l *LowRank) estimateSoftminNanoseconds(pointCount, rank int) float64 {
	return float64(pointCount*(rank+errorProbeCount)) * estimatePairNanoseconds(l.Kernels, l.cloud.rows.D, l.isSingle)
}

// estimateExplicitNanoseconds returns the least time of a solve without low rank.
func (l *LowRank) estimateExplicitNanoseconds() float64 {
	nanoseconds := denseSweepCount * l.cloud.estimateDenseNanoseconds(l.cloud.isSingleValueAccurate(l.eps) && l.maxError > singleRoundoff*sumOperations)
	if l.isSelf() {
		nanoseconds /= 2
	}
	if l.balancing != nil {
		for _, variance := range l.balancing.variances {
			nanoseconds *= min(1, sparseReach*math.Sqrt(l.eps/variance))
		}
	}
	return nanoseconds
}

// findRankLimit returns the largest rank at which low rank is faster, or the largest possible if it is forced.
func (l *LowRank) findRankLimit() int {
	if l.Method == LowRankName {
		return maxRank
	}
	pointCount, softminCount := l.cloud.rows.Len()+l.cloud.columns.Len(), 2.0*lowRankSweepCount
	if l.isSelf() {
		softminCount /= 2
	}
	budget := maxCostRatio*l.estimateExplicitNanoseconds() - setupNanoseconds - pointNanoseconds*float64(pointCount)
	if budget <= 0 {
		return 0
	}
	rank := maxRank
	for rank >= minRank && softminCount*l.estimateSoftminNanoseconds(pointCount, rank)+l.estimateFactorNanoseconds(rank) > budget {
		rank -= rank / 8
	}
	return rank
}

func countCandidates(rank int) int {
	return max(minCandidateCount, candidatesPerAnchor*rank)
}

// estimateMinRank returns a rank below which the kernel is too narrow for any useful accuracy.
func (l *LowRank) estimateMinRank() float64 {
	rank := float64(minRankPerWidth)
	for _, variance := range l.balancing.variances {
		rank *= math.Sqrt(1 + widthRatio*variance/l.eps)
	}
	return rank
}

// estimateGaussianRank returns the rank that an isotropic Gaussian of the effective dimension needs. By
// Mehler's formula its kernel has the singular value ρ^k for each monomial of degree k. Bounded data needs less.
func (l *LowRank) estimateGaussianRank() float64 {
	dimension := l.balancing.getEffectiveDimension()
	coupling := 2 * floats.Sum(l.balancing.variances) / dimension / l.eps
	rho := 2 * coupling / (1 + math.Hypot(1, 2*coupling))
	degree := math.Log(l.maxError) / math.Log(rho)
	return math.Exp(combin.LogGeneralizedBinomial(degree+dimension, dimension))
}

// getSmallSubsample returns a subsample of at most maxCount points, or the smallest that there is.
func (p *Points) getSmallSubsample(maxCount int) *Points {
	for p.Len() > maxCount && p.getSubsample() != p {
		p = p.getSubsample()
	}
	return p
}

// buildBasis chooses the anchors on subsamples, and reports whether they reach the accuracy there.
func (l *LowRank) buildBasis() bool {
	sides := [2]*Points{l.cloud.rows, l.cloud.columns}
	l.isSingle = l.isSingleAccurate()
	if sides[0].D > maxLowRankDimension || l.findRankLimit() < minRank {
		return false
	}
	var samples [2]*Points
	l.RunTasks(len(sides), func(_, k int) { samples[k] = sides[k].getSmallSubsample(min(maxTrialPoints, sides[k].Len()-1)) })
	if l.Err() != nil {
		return false
	}
	if l.balancing == nil {
		l.balancing = newBalancing(samples[0], samples[1])
	}
	if l.balancing == nil {
		return false
	}
	l.isSingle = l.isSingleAccurate()
	l.rankLimit = l.findRankLimit()
	if !(l.estimateMinRank() <= float64(l.rankLimit)) {
		return false
	}
	isTrialAffordable := l.Method == LowRankName || trialCostRatio*l.estimateExplicitNanoseconds() > minTrialNanoseconds
	if !isTrialAffordable && !(l.estimateGaussianRank() <= float64(l.rankLimit)) {
		return false
	}
	l.basis = newNystromBasis(l.Env, l.drawCandidates(sides), sides[0].D)
	return l.runTrial(l.balancing.mapPoints(l.Env, 0, samples[0], l.eps), l.balancing.mapPoints(l.Env, 1, samples[1], l.eps))
}

// drawCandidates returns the balanced coordinates of a sample of both sides that favours their tails.
func (l *LowRank) drawCandidates(sides [2]*Points) (candidates []float64) {
	distinct := slices.Compact(sides[:])
	for k, p := range distinct {
		list, weights := p.drawSystematicSample(float64(countCandidates(l.rankLimit) / len(distinct)))
		candidates = append(candidates, l.balancing.mapPoints(l.Env, k, p.SelectSubset(list, weights), l.eps).coordinates...)
	}
	return candidates
}

// runTrial grows the rank until a soft minimum between two subsamples is accurate. Once it has used
// trialCostRatio of the explicit solve's time, it continues only while the decay of the error predicts success.
func (l *LowRank) runTrial(targets, sources *balancedPoints) bool {
	g := make([]float64, sources.Len()) // constant in the balanced coordinates
	for j := range g {
		g[j] = sources.square[j] - sources.halfSquare[j]*l.eps*math.Ln2
	}
	if !l.basis.growRank(max(minRank, int(l.estimateMinRank()))) {
		return false
	}
	var ranks, excesses []float64
	passNanoseconds, budget := 0.0, trialCostRatio*l.estimateExplicitNanoseconds()
	for {
		e := l.newPass(targets, sources, g).computeSums()
		rank, excess := l.basis.getRank(), e.getExcess(l.maxError)
		if excess <= 1 {
			return true
		}
		ranks, excesses = append(ranks, float64(rank)), append(excesses, e.mean/l.maxError)
		passNanoseconds += l.estimateSoftminNanoseconds(targets.Len()+sources.Len(), rank)
		nextNanoseconds := passNanoseconds + l.estimateFactorNanoseconds(int(rankGrowthRatio*float64(rank)))
		if l.Method != LowRankName && nextNanoseconds > budget && !(predictionMargin*predictRank(ranks, excesses, l.balancing.getEffectiveDimension()) <= float64(l.rankLimit)) {
			return false
		}
		if !l.improveAccuracy(e) {
			return false
		}
	}
}

// predictionSteps is the number of steps of growth over which the decay is measured, to average out its plateaus.
const predictionSteps = 4

// predictRank returns the rank at which the excess reaches 1, or +Inf. The error falls geometrically
// with the degree of the polynomials that the anchors reproduce, which grows as rank^(1/dimension).
func predictRank(ranks, excesses []float64, dimension float64) float64 {
	last := len(ranks) - 1
	first := max(0, last-predictionSteps)
	degree := math.Pow(ranks[last], 1/dimension)
	decay := math.Log(excesses[first]/excesses[last]) / (degree - math.Pow(ranks[first], 1/dimension))
	if !(decay > 0) {
		return math.Inf(1)
	}
	return math.Pow(degree+max(0, math.Log(excesses[last]))/decay, dimension)
}

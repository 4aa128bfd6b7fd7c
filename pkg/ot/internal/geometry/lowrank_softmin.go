package geometry

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	errorProbeCount = 64 // gives the mean error to about a quarter of its size
	minBiasProbes   = 16 // distinct ones; fewer would take their own errors for a bias
	// pointErrorRatio is the error allowed at any one point over the mean error allowed.
	pointErrorRatio     = 16
	firstTailBatch      = 32
	minTailCount        = 96
	tailPointsPerAnchor = 2  // at most; they then double the time of a pass
	tailSampleCount     = 16 // of a strided sample below the threshold of the tail
	// Exact sums are trusted in this range, in which float32 clamps no exponential that matters.
	minExactSum, maxExactSum = 0x1p-30, 0x1p60
)

// drawProbes returns a systematic sample by weight, in which a heavy point may repeat.
func drawProbes(weights []float64) (probes []int) {
	cumulative := 0.5
	for i, w := range weights {
		for cumulative += w * errorProbeCount; cumulative >= 1; cumulative-- {
			probes = append(probes, i)
		}
	}
	return probes
}

// A lowRankPass is one soft minimum through the anchors, with the measurement of its error.
type lowRankPass struct {
	*LowRank
	targets, sources *balancedPoints
	g                []float64 // the sources' potential
	maxError         float64   // of the mean relative error of the sums

	summer kernelSummer // of the sources
	shift  float64      // log₂ of the unit of the sums
	sums   []float64
	// underflowed lists the targets whose sums are out of range, and need the log domain.
	underflowed []int
}

// A passError is the measured error of a pass, in units of ε.
type passError struct {
	mean     float64 // by weight
	largest  float64
	roundoff float64 // the part of the mean that cancellation explains
}

// getExcess returns the factor by which the error exceeds maxError. It is +Inf for an error that is not a number.
func (e passError) getExcess(maxError float64) float64 {
	excess := max(e.mean, e.largest/pointErrorRatio) / maxError
	if math.IsNaN(excess) {
		return math.Inf(1)
	}
	return excess
}

// computeSums sets p.sums to the kernel's sums at the targets, and measures their error against exact sums.
func (p *lowRankPass) computeSums() (e passError) {
	p.loadMasses()
	coefficients := p.summer.sumAtCentres(p.basis.anchors)
	largestSum := slices.Max(coefficients)
	if !(largestSum < maxExactSum) {
		return passError{mean: math.Inf(1)}
	}
	p.basis.solveCoefficients(coefficients)
	p.targets.getSummer(p.Env, p.isSingle).sumAtPoints(p.sums, p.basis.anchors, coefficients)
	if p.Err() != nil {
		return e
	}
	e.roundoff = p.estimateRoundoff() * floats.Norm(coefficients, 2) / largestSum
	e.mean, e.largest = p.removeBias()
	if e.mean <= p.maxError {
		e.largest = max(e.largest, p.replaceTail())
	}
	return e
}

// removeBias divides the sums by their mean ratio to the exact sums at the probes, since an error
// of one sign would enter the value in full. It returns the relative errors that remain at the probes.
func (p *lowRankPass) removeBias() (mean, largest float64) {
	probes := p.targets.probes
	var ratios []float64
	for k, exact := range p.summer.sumAtCentres(p.targets.gatherCoordinates(probes)) {
		ratios = append(ratios, p.sums[probes[k]]/exact)
	}
	bias := 1.0
	if len(slices.Compact(slices.Clone(probes))) >= minBiasProbes {
		bias = floats.Sum(ratios) / float64(len(ratios))
	}
	floats.Scale(1/bias, p.sums)
	for _, ratio := range ratios {
		relativeError := math.Abs(ratio/bias - 1)
		mean += relativeError / float64(len(ratios))
		largest = max(largest, relativeError)
	}
	return mean, largest
}

// loadMasses gives the sources their masses, in the unit in which they add up to about one.
func (p *lowRankPass) loadMasses() {
	sources, rate := p.sources, math.Log2E/p.eps
	p.logMasses, p.shift = resizeBuffer(p.logMasses, sources.Len()), 0
	for j, g := range p.g {
		exponent := (g-sources.square[j])*rate + sources.halfSquare[j]
		p.logMasses[j] = exponent + sources.logWeight[j]
		p.shift += sources.Weights[j] * exponent
	}
	p.summer = sources.getSummer(p.Env, p.isSingle)
	p.summer.setMasses(p.logMasses, p.shift)
}

// replaceTail computes the smallest sums exactly, since they have the largest relative errors. It works
// in batches of doubling size until one was accurate already, and returns the largest error in the last.
func (p *lowRankPass) replaceTail() (largest float64) {
	tail := selectSmallest(p.sums, max(minTailCount, tailPointsPerAnchor*p.basis.getRank()))
	p.underflowed = nil
	for first, end := 0, 0; first < len(tail); first = end {
		end = min(2*first+firstTailBatch, len(tail))
		largest = 0
		for k, exact := range p.summer.sumAtCentres(p.targets.gatherCoordinates(tail[first:end])) {
			i := tail[first+k]
			largest = max(largest, math.Abs(p.sums[i]/exact-1))
			p.sums[i] = exact
			if !(exact > minExactSum && exact < maxExactSum) {
				p.underflowed, p.sums[i], largest = append(p.underflowed, i), 1, max(largest, 1)
			}
		}
		if largest <= pointErrorRatio*p.maxError {
			return largest
		}
	}
	if len(tail) == len(p.sums) {
		return 0
	}
	return largest
}

// selectSmallest returns the indices of about count of the smallest values, by increasing value.
func selectSmallest(values []float64, count int) (indices []int) {
	threshold, stride := math.Inf(1), count/tailSampleCount
	var sample []float64
	for i := 0; i < len(values); i += stride {
		sample = append(sample, values[i])
	}
	if len(sample) > tailSampleCount {
		slices.Sort(sample)
		threshold = sample[tailSampleCount]
	}
	for i, v := range values {
		if !(v > threshold) {
			indices = append(indices, i)
		}
	}
	slices.SortFunc(indices, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return indices
}

// writePotential sets f to the soft minimum that the sums stand for.
func (p *lowRankPass) writePotential(f []float64) {
	p.Kernels.Log2(f, p.sums)
	unit := p.eps * math.Ln2
	for i, logSum := range f {
		f[i] = p.targets.square[i] - (logSum+p.shift+p.targets.halfSquare[i])*unit
	}
	if count := len(p.underflowed); count > 0 {
		slices.Sort(p.underflowed)
		subset, values := p.targets.SelectSubset(p.underflowed, slices.Repeat([]float64{1 / float64(count)}, count)), make([]float64, count)
		NewCloud(p.Env, subset, p.sources.Points).Softmin(p.eps, p.maxError, values, p.g)
		for k, i := range p.underflowed {
			f[i] = values[k]
		}
	}
}

package ot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

const (
	// retainedShare is the share of its mass that a sample point keeps at the automatic λ. It was chosen
	// on elliptical laws, and configs/auto.toml measures it on others.
	retainedShare = 0.05
	// A point of a small sample is spread over at most 1/minSpreadParts of it, unless it would then keep
	// more than maxRetainedShare.
	minSpreadParts   = 3
	maxRetainedShare = 0.855
	// probeCount points represent a cloud. They give λ to about 10%.
	probeCount = 256
	// probeAccuracy selects float64 kernels, so that λ is the same on every CPU.
	probeAccuracy = 1e-9
)

// selectProbes returns points at equal steps of the cumulative mass, and the mass that each represents.
func (c cloudSpace) selectProbes() (indices []int, masses []float64) {
	// An irrational phase keeps the steps off the cumulative masses of equal weights, where round-off would decide.
	const phase = math.Phi - 1
	cumulative, stepCount := 0.0, 0.0
	for k, weight := range c.Weights {
		cumulative += weight
		if c.Len() <= probeCount {
			indices, masses = append(indices, k), append(masses, weight)
		} else if reached := math.Floor(cumulative*probeCount + phase); reached > stepCount {
			indices, masses = append(indices, k), append(masses, (reached-stepCount)/probeCount)
			stepCount = reached
		}
	}
	return indices, masses
}

// estimateMedianSquaredDistance returns that of pairs of distinct probes, which far outliers do not move.
func (c cloudSpace) estimateMedianSquaredDistance() float64 {
	const stride = 7 // thins the pairs of a full set of probes to 4800
	indices, _ := c.selectProbes()
	distances := []float64{}
	for k, i := range indices {
		for j := k + 1; j < len(indices); j += stride {
			distances = append(distances, floats.Distance(c.At(i), c.At(indices[j]), 2))
		}
	}
	if len(distances) == 0 {
		return 0
	}
	slices.Sort(distances)
	return math.Pow(distances[(len(distances)-1)/2], 2)
}

// chooseLambda returns the λ at which a draw keeps retainedShare of its mass, on a scale from what it keeps
// at λ = ∞ to what it keeps at λ = 0. It returns 0 for a single point.
func (c cloudSpace) chooseLambda(env geometry.Env, s *side) float64 {
	typical, largest := c.GetSquaredRadii()
	if c.Len() == 1 || typical == 0 {
		return 0
	}
	drawWeights := make([]float64, c.Len()) // the mean weight of a draw of each point
	for i, k := range s.index {
		if k >= 0 {
			drawWeights[k] += s.weights[i] / c.Weights[k] * s.getDrawWeight(i)
		}
	}
	target := min(max(retainedShare, minSpreadParts*floats.Dot(c.Weights, drawWeights)), maxRetainedShare)
	indices, masses := c.selectProbes()
	geo := geometry.NewCloud(env, c.SelectSubset(indices, masses), c.Points)
	softmin, zero := make([]float64, len(indices)), make([]float64, c.Len())
	computeExcess := func(logEps float64) float64 {
		eps := math.Exp(logEps)
		geo.Softmin(eps, probeAccuracy, softmin, zero)
		var retained, limit float64
		for probe, k := range indices {
			maxGain := max(1/c.Weights[k]-1, minRetainedShare)
			retained += masses[probe] * drawWeights[k] * min(math.Expm1(softmin[probe]/eps), maxGain)
			limit += masses[probe] * drawWeights[k] * maxGain
		}
		return computeLogit(retained/limit) - computeLogit(target)
	}
	// On a Gaussian cloud of n points the retained share is about (1 + 2·variance/ε)^(d/2)/n.
	dimension := float64(c.D)
	gain := math.Pow(1+target*float64(c.Len()), 2/dimension) - 1
	start := math.Log(2 * typical / dimension / gain)
	logEps := findDecreasingRoot(env, computeExcess, start, math.Log(largest)+minLogRelativeEps, math.Log(maxEpsOverVariance*typical))
	return math.Exp(logEps) / 2
}

const (
	minRetainedShare   = 1e-12 // keeps a logit finite
	minLogRelativeEps  = -64   // ε over the largest squared radius: below the square of the float64 precision
	maxEpsOverVariance = 16    // at which the kernel is nearly constant on the cloud
)

func computeLogit(share float64) float64 {
	share = min(max(share, minRetainedShare), 1-minRetainedShare)
	return math.Log(share / (1 - share))
}

// findDecreasingRoot returns the root of a decreasing function that is nearly linear, or else the
// nearest of low and high. It takes secant steps, and bisects where one would leave the bracket.
func findDecreasingRoot(env geometry.Env, f func(x float64) float64, x, low, high float64) float64 {
	const (
		tolerance     = 0.03 // of |f|; the last step leaves an error of about its square
		minWidth      = 0.01
		initialStep   = 3.0 // bounds a step, and doubles with each
		maxIterations = 40
	)
	x = min(max(x, low), high)
	slope, maxStep, previousX, previousValue := -1.0, initialStep, 0.0, 0.0
	for iteration := 0; iteration < maxIterations && high-low > minWidth && env.Err() == nil; iteration++ {
		value := f(x)
		if value > 0 {
			low = x
		} else {
			high = x
		}
		if iteration > 0 {
			slope = min((value-previousValue)/(x-previousX), -minRetainedShare)
		}
		next := x - min(max(value/slope, -maxStep), maxStep)
		isBracketed := next >= low && next <= high
		if isBracketed && math.Abs(value) < tolerance {
			return next
		}
		if !isBracketed {
			next = (low + high) / 2
		}
		previousX, previousValue = x, value
		x, maxStep = next, 2*maxStep
	}
	return x
}

package calibration

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Estimate is W₂² and the ends of its 95% interval.
type Estimate struct {
	Value, Low, High float64
	StandardError    float64 // of the part of Value that is not extrapolated
}

// A lowerBound is the dual objective of the linear map and the shape map on the whole samples,
// without the squared distance of the means.
type lowerBound struct {
	linear, shape float64
	imageVariance float64   // the mean total variance of the normalized samples
	influence     influence // of both parts, and of the squared distance of the means
}

func computeLowerBound(original *pool, m model) lowerBound {
	b := lowerBound{influence: make(influence, original.all.countAtoms())}
	for side, sign := range [2]float64{1, -1} {
		draws := original.all[side]
		addMean := func(coefficient float64, evaluate func(index int) float64) float64 {
			values := make([]float64, len(draws))
			for i, atom := range draws {
				values[i] = evaluate(atom.Index)
			}
			return b.influence.addMean(coefficient, draws, values)
		}
		imageVariance := addMean(-1, m.images.computeSquaredNorm)
		b.imageVariance += imageVariance / 2
		b.linear += addMean(1, original.computeSquaredNorm) - imageVariance
		b.shape += addMean(1, func(index int) float64 { return m.shape.evaluatePotentials(m.images, index, 0, nil)[side] })
		addMean(2*sign, func(index int) float64 {
			return floats.Dot(original.shift, original.getRow(index)) / math.Sqrt(original.scale)
		})
	}
	return b
}

// statistics are all that an estimate depends on, in the units of the pool.
type statistics struct {
	original       *pool
	bound          lowerBound
	shapeNoiseCost float64
	large, small   levelSummary
	partCount      float64 // the size of the large block over that of a small one
}

const (
	confidenceLevel = 0.95
	// The floor falls at least like size^−min(maxFloorExponent, floorExponentTimesDimension/d). Theory gives
	// the exponent 2/d for large sizes, and ½ on discrete data. The bound matters only where the floor is noisy.
	floorExponentTimesDimension = 1.2
	maxFloorExponent            = 0.5
	// extrapolationMargin widens the extrapolation at the upper end. On the design laws the unresolved
	// cost was from 0.55 to 1.05 times the extrapolated one.
	extrapolationMargin = 1.5
	// hiddenShare × floor²/variance is added to the upper end, for a difference in shape that leaves no
	// trend. The design law that needed most, rings in random planes in dimension 30, needed 0.08.
	hiddenShare = 0.1
)

// computeExtrapolationWeight returns the factor on the difference of the two levels' excesses that
// extrapolates the excess to a floor of zero.
func (s statistics) computeExtrapolationWeight() float64 {
	if s.large.floor <= 0 {
		return 0
	}
	exponent := min(maxFloorExponent, floorExponentTimesDimension/float64(s.original.getDimension()))
	return 1 / (max(s.small.floor/s.large.floor, math.Pow(s.partCount, exponent)) - 1)
}

// shrinkToZero is the non-negative garrote (Breiman 1995): 0 within one standard error of 0, and
// nearly the identity far from it.
func shrinkToZero(value, variance float64) float64 {
	if value*value <= variance {
		return 0
	}
	return value - variance/value
}

func (s statistics) combineStatistics() Estimate {
	p := s.original
	computeVariance := func(u influence) float64 { return computeCovariance(p.all, u, u) }
	addInfluences := func(u influence, coefficient float64, v influence) influence {
		return floats.AddScaledTo(make(influence, len(u)), u, coefficient, v)
	}
	floorShare := min(max(s.large.floor/s.bound.imageVariance, 0), 1)
	// The permuted blocks correct for the noise in the shape map only as far as exact transport resolves it.
	// The rest is subtracted, but not from the upper end, since a permutation overstates it on discrete laws.
	shapeBias := s.shapeNoiseCost * floorShare
	resolved := s.bound.linear + s.bound.shape - shapeBias + s.large.excess
	resolvedInfluence := addInfluences(s.bound.influence, 1, s.large.influence)
	trend := s.large.excess - s.small.excess
	trendInfluence := addInfluences(s.large.influence, -1, s.small.influence)
	weight := s.computeExtrapolationWeight()

	// The moments' part is unbiased by itself, so the rest is shrunk to zero where it is within its noise.
	momentCost := s.bound.linear
	for _, draws := range p.all {
		momentCost -= p.computeSecondMoment(draws) / (draws.CountDraws() - 1)
	}
	rest := resolved - momentCost + weight*shrinkToZero(max(trend, 0), computeVariance(trendInfluence))
	value := momentCost + shrinkToZero(rest, computeVariance(s.large.influence))

	degreesOfFreedom := min(p.all[0].CountDraws(), p.all[1].CountDraws(), maxDegreesOfFreedom) - 1
	quantile := distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Quantile((1 + confidenceLevel) / 2)
	standardError := math.Sqrt(computeVariance(resolvedInfluence) + s.large.floorVariance)
	extrapolatedError := math.Sqrt(computeVariance(addInfluences(resolvedInfluence, weight, trendInfluence)))
	extrapolated := resolved + shapeBias + weight*max(trend, extrapolationMargin*trend)

	shiftCost := floats.Dot(p.shift, p.shift)
	convert := func(cost float64) float64 { return max(shiftCost+p.scale*cost, 0) }
	e := Estimate{Value: convert(value), StandardError: p.scale * standardError}
	e.Low = min(convert(resolved-quantile*standardError), e.Value)
	e.High = max(max(convert(resolved+shapeBias), e.Value)+quantile*e.StandardError, convert(extrapolated+quantile*extrapolatedError))
	e.High += p.scale * hiddenShare * floorShare * s.large.floor
	return e
}

// maxDegreesOfFreedom is where Student's quantile equals the normal one to three digits.
const maxDegreesOfFreedom = 10_000

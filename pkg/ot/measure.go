package ot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A Measure is a [Cloud] or a [Grid]. The two measures of a call must be of the same kind.
type Measure interface {
	newSide(env geometry.Env, name string, s Settings) (*side, error)
	// getGivenMasses returns the weights before they are normalized, or nil for equal ones.
	getGivenMasses() []float64
}

// A side is a validated measure, ready for a geometry.
type side struct {
	space
	measure Measure   // as the caller gave it; valid only during the call
	weights []float64 // of the caller's points, with sum one
	index   []int     // of each of the caller's points in the space, or −1
	// drawCount is the sum of a cloud's Counts, and 0 where each point is one draw.
	drawCount float64
}

// getDrawWeight returns the weight of one draw at the caller's point i.
func (s *side) getDrawWeight(i int) float64 {
	if s.drawCount > 0 {
		return 1 / s.drawCount
	}
	return s.weights[i]
}

// A space holds the distinct points of positive weight of a measure. The other space
// that a method takes is of the same type.
type space interface {
	// alignWith checks that two spaces are compatible, and prepares both for the other methods.
	alignWith(other space) error
	isEqual(other space) bool
	getMasses() []float64
	getDimension() int
	newGeometry(env geometry.Env, other space) geometry.Explicit
	// getOffset returns the term that turns a geometry's potential into the caller's, at each point.
	// It comes from each cloud being centred. The constant is added to one side only.
	getOffset(other space) (linear []float64, constant float64)
	// getWeightless returns the caller's points of weight zero.
	getWeightless(env geometry.Env) space
	// evaluateCTransform returns the soft minimum of the potential g of the other space, at any points.
	evaluateCTransform(env geometry.Env, points [][]float64, other space, eps float64, g []float64) []float64
	// chooseLambda returns the λ that suits the side whose space this is.
	chooseLambda(env geometry.Env, s *side) float64
	getPoint(i int) []float64
	getDisplacement(i int, other space, j int) []float64
}

// minWeight is the least weight that is kept: products of a smaller one would underflow.
const minWeight = 1e-100

// normalizeWeights returns n weights with sum one; nil stands for equal ones.
func normalizeWeights(name string, weights []float64, n int) ([]float64, error) {
	if weights == nil {
		return slices.Repeat([]float64{1 / float64(n)}, n), nil
	}
	if len(weights) != n {
		return nil, newInputError("%s has %d points and %d weights", name, n, len(weights))
	}
	for i, w := range weights {
		if !(w >= 0) || math.IsInf(w, 1) {
			return nil, newInputError("%s has the weight %g at index %d; weights must be finite and not negative", name, w, i)
		}
	}
	largest := slices.Max(weights)
	if largest == 0 {
		return nil, newInputError("%s has no mass: all its weights are zero", name)
	}
	normalized := make([]float64, n)
	for i, w := range weights {
		normalized[i] = w / largest
	}
	sum := floats.SumCompensated(normalized)
	for i := range normalized {
		normalized[i] /= sum
		if normalized[i] < minWeight {
			normalized[i] = 0
		}
	}
	return normalized, nil
}

func validatePoints(name string, points [][]float64, dimension int) error {
	for i, x := range points {
		if len(x) != dimension {
			return newInputError("%s has %d coordinates at index %d, expected %d", name, len(x), i, dimension)
		}
		for _, v := range x {
			if !(math.Abs(v) <= MaxCoordinate) {
				return newInputError("%s has the coordinate %g at index %d; coordinates must be finite and at most %g in size", name, v, i, MaxCoordinate)
			}
		}
	}
	return nil
}

// dereferenceMeasure returns the value behind a pointer to a measure, or nil for a nil pointer.
func dereferenceMeasure(m Measure) Measure {
	switch pointer := m.(type) {
	case *Cloud:
		if pointer == nil {
			return nil
		}
		return *pointer
	case *Grid:
		if pointer == nil {
			return nil
		}
		return *pointer
	}
	return m
}

// getOffsetValue returns what centring the two spaces subtracted from any transport between them.
func getOffsetValue(from, to space) float64 {
	first, constant := from.getOffset(to)
	second, _ := to.getOffset(from)
	return constant + floats.Dot(from.getMasses(), first) + floats.Dot(to.getMasses(), second)
}

// computeCTransform returns the caller's potential on one space from a geometry's potential g on another.
func computeCTransform(env geometry.Env, at, other space, eps float64, g []float64) []float64 {
	f := make([]float64, len(at.getMasses()))
	at.newGeometry(env, other).Softmin(eps, 0, f, g)
	linear, _ := at.getOffset(other)
	floats.Add(f, linear)
	return f
}

package ot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
)

// A Cloud is a set of points with weights. Points may repeat.
type Cloud struct {
	Points  [][]float64
	Weights []float64 // nil for equal ones; they need not sum to one, and may be zero
	// Counts, in place of Weights, says how many times each point was drawn. The results are
	// those of the repeated points, whereas with Weights each point is one draw.
	Counts []float64
}

// maxCount is the largest count that float64 holds exactly.
const maxCount = 1 << 53

func (c Cloud) validateCounts(name string) error {
	switch {
	case c.Weights != nil:
		return newInputError("%s has both Weights and Counts; give one of them", name)
	case len(c.Counts) != len(c.Points):
		return newInputError("%s has %d points and %d counts", name, len(c.Points), len(c.Counts))
	}
	for i, count := range c.Counts {
		if !(count >= 0 && count <= maxCount) || count != math.Trunc(count) {
			return newInputError("%s has the count %g at index %d; counts must be whole numbers from 0 to 2⁵³, and other masses are weights", name, count, i)
		}
	}
	return nil
}

func (c Cloud) newSide(_ geometry.Env, name string, s Settings) (*side, error) {
	switch {
	case len(c.Points) == 0 || len(c.Points[0]) == 0:
		return nil, newInputError("%s is empty: it needs a point with at least one coordinate", name)
	case len(c.Points) > MaxPoints || len(c.Points[0]) > MaxDimension:
		return nil, newInputError("%s has %d points of dimension %d, and the limits are %d and %d; take a subsample", name, len(c.Points), len(c.Points[0]), MaxPoints, MaxDimension)
	case s.HeatKernel:
		return nil, newInputError("the heat kernel needs a periodic grid")
	}
	if err := validatePoints(name, c.Points, len(c.Points[0])); err != nil {
		return nil, err
	}
	if c.Counts != nil {
		if err := c.validateCounts(name); err != nil {
			return nil, err
		}
	}
	weights, err := normalizeWeights(name, c.getGivenMasses(), len(c.Points))
	if err != nil {
		return nil, err
	}
	points, index := geometry.NewPoints(c.Points, weights)
	var weightless [][]float64
	for i, k := range index {
		if k < 0 {
			weightless = append(weightless, slices.Clone(c.Points[i]))
		}
	}
	return &side{cloudSpace{points, weightless}, c, weights, index, floats.Sum(c.Counts)}, nil
}

func (c Cloud) getGivenMasses() []float64 {
	if c.Counts != nil {
		return c.Counts
	}
	if n := len(c.Weights); n == len(c.Points) && c.Weights[0] > 0 && c.Weights[0] < math.Inf(1) && slices.Min(c.Weights) == slices.Max(c.Weights) {
		return nil // equal weights are exact multiples of one mass, whatever their value
	}
	return c.Weights
}

// listGivenPoints returns the points of a cloud's space as the caller gave them.
func (s *side) listGivenPoints() [][]float64 {
	points := make([][]float64, len(s.getMasses()))
	for i, x := range s.measure.(Cloud).Points {
		if position := s.index[i]; position >= 0 {
			points[position] = x
		}
	}
	return points
}

type cloudSpace struct {
	*geometry.Points
	weightless [][]float64 // the points of weight zero
}

func (c cloudSpace) alignWith(other space) error {
	if _, ok := other.(cloudSpace); !ok {
		return errMixedKinds
	}
	if c.D != other.getDimension() {
		return newInputError("μ has dimension %d and ν has %d", c.D, other.getDimension())
	}
	geometry.Centre(c.Points, other.(cloudSpace).Points)
	return nil
}

func (c cloudSpace) isEqual(other space) bool {
	o := other.(cloudSpace)
	return slices.Equal(c.X, o.X) && slices.Equal(c.Weights, o.Weights)
}

func (c cloudSpace) getMasses() []float64 { return c.Weights }
func (c cloudSpace) getDimension() int    { return c.D }
func (c cloudSpace) getWeightless(geometry.Env) space {
	return cloudSpace{Points: c.CentreProbes(c.weightless)}
}

func (c cloudSpace) newGeometry(env geometry.Env, other space) geometry.Explicit {
	return geometry.NewCloud(env, c.Points, other.(cloudSpace).Points)
}

func (c cloudSpace) getOffset(other space) (linear []float64, constant float64) {
	gap := floats.SubTo(make([]float64, c.D), c.Centre, other.(cloudSpace).Centre)
	linear = make([]float64, c.Len())
	if constant = floats.Dot(gap, gap); constant > 0 {
		for i := range linear {
			linear[i] = 2 * floats.Dot(gap, c.At(i))
		}
	}
	return linear, constant
}

func (c cloudSpace) evaluateCTransform(env geometry.Env, points [][]float64, other space, eps float64, g []float64) []float64 {
	return computeCTransform(env, cloudSpace{Points: c.CentreProbes(points)}, other, eps, g)
}

func (c cloudSpace) getPoint(i int) []float64 {
	return floats.AddTo(make([]float64, c.D), c.At(i), c.Centre)
}

func (c cloudSpace) getDisplacement(i int, other space, j int) []float64 {
	to := other.getPoint(j)
	return floats.SubTo(to, to, c.getPoint(i))
}

package spec

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/plan"
)

// quickRealizations is the most realizations under --quick.
const quickRealizations = 3

// shrink reduces the spec to a few seconds of work. All sizes are raised to one power, so that they
// stay distinct and a panel that selects one still finds it.
func (s *Spec) shrink() {
	maxSize, maxDimension := 1.0, getMaxDimension(s.Measures)
	for _, w := range s.Sweeps {
		maxSize = max(maxSize, float64(slices.Max(w.GetSizes())))
		for _, rule := range w.NNu {
			maxSize = max(maxSize, rule.Value)
		}
		maxDimension = max(maxDimension, getMaxDimension(w.Measures))
	}
	power := min(1, math.Log(s.GetKind().GetQuickSize(maxDimension))/math.Log(maxSize))
	shrinkSize := func(size float64) float64 { return math.Round(math.Pow(size, power)) }
	for index := range s.Sweeps {
		w := &s.Sweeps[index]
		w.ShrinkSizes(shrinkSize)
		if w.Realizations != nil {
			w.Realizations = new(min(*w.Realizations, quickRealizations))
		}
	}
	s.Realizations = min(s.Realizations, quickRealizations)
	s.shrinkPresentation(shrinkSize)
}

func getMaxDimension(lists plan.MeasureLists) int {
	maxDimension := 1
	for _, value := range lists[experiments.DimensionKey].Values {
		maxDimension = max(maxDimension, value.(int))
	}
	return maxDimension
}

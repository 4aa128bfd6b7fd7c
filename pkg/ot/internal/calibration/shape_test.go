package calibration

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// drawPool returns a standard normal sample, and the image of another under a map that works in place.
func drawPool(rng *rand.Rand, pointCount, dimension int, transform func(x []float64)) *pool {
	var samples [2]resample.Sample
	for side := range samples {
		rows := make([][]float64, pointCount)
		for i := range rows {
			for range dimension {
				rows[i] = append(rows[i], rng.NormFloat64())
			}
			if side == 1 {
				transform(rows[i])
			}
		}
		samples[side] = resample.NewSample(rows, nil)
	}
	return newPool(samples)
}

func TestShapeMapHasOptimalPotentials(t *testing.T) {
	const dimension = 3
	for name, c := range map[string]struct {
		transform func(x []float64)
		isRadial  bool
	}{
		"sphere": {func(x []float64) { floats.Scale(1/floats.Norm(x, 2), x) }, true},
		"signs": {func(x []float64) {
			for k, v := range x {
				x[k] = math.Copysign(1, v)
			}
		}, false},
	} {
		rng := rand.New(rand.NewPCG(1, 1))
		original := drawPool(rng, 400, dimension, c.transform)
		m := chooseModel(original, original.all, rng)
		shape := m.shape
		if len(shape.curves) == 0 || shape.isRadial != c.isRadial {
			t.Fatalf("%s: %d curves, isRadial = %v", name, len(shape.curves), shape.isRadial)
		}
		var pairs [][2][]float64
		var potentials [][2]float64
		for index := range original.all.countAtoms() {
			side, x := original.getSide(index), m.images.getRow(index)
			var pair [2][]float64
			pair[side], pair[1-side] = x, make([]float64, dimension)
			pairs, potentials = append(pairs, pair), append(potentials, shape.evaluatePotentials(m.images, index, 0, pair[1-side]))
		}
		for i := range pairs {
			for j := range pairs {
				slack := math.Pow(floats.Distance(pairs[i][0], pairs[j][1], 2), 2) - potentials[i][0] - potentials[j][1]
				if slack < -1e-5 || i == j && slack > 1e-5 {
					t.Fatalf("%s: the dual constraint of pairs %d and %d has the slack %g", name, i, j, slack)
				}
			}
		}
	}
}

func TestLinearBoundMatchesTheBuresDistance(t *testing.T) {
	// Beyond maxRank the one stretched axis must be in the principal subspace.
	for _, dimension := range []int{1, 20, maxRank + 20} {
		rng := rand.New(rand.NewPCG(2, 2))
		original := drawPool(rng, 1500, dimension, func(x []float64) { x[0] *= 6 })
		_, normalized := newSubspace(original, original.all, rng).normalizeBlock(original.all, rng)
		const expected, standardError = 25, 1.2
		if actual := original.scale * computeLowerBound(original, model{images: normalized.pool}).linear; math.Abs(actual-expected) > 3*standardError {
			t.Errorf("dimension %d: %g, expected %d", dimension, actual, expected)
		}
	}
}

func TestComputeBinMeansSplitsCounts(t *testing.T) {
	actual := computeBinMeans([]weightedValue{{4, 1}, {0, 3}, {2, 2}}, 3)
	if expected := []float64{0, 1, 3}; !slices.EqualFunc(actual, expected, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("%v, expected %v", actual, expected)
	}
}

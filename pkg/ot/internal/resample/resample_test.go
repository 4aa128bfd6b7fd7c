package resample

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestNewSampleMergesAndSortsRows(t *testing.T) {
	actual := NewSample([][]float64{{1, 2}, {0, 5}, {1, 2}, {9, 9}, {1, 1}}, []float64{2, 1, 3, 0, 4})
	expected := Sample{[][]float64{{0, 5}, {1, 1}, {1, 2}}, []float64{1, 4, 5}}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%v, expected %v", actual, expected)
	}
}

func TestSplitHasHypergeometricMoments(t *testing.T) {
	const repeatCount = 4000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		counts    []float64
		drawCount float64
	}{{[]float64{1, 1, 1, 1, 1}, 2}, {[]float64{3, 10, 1, 40}, 20}, {[]float64{1e3, 1e9, 2e3}, 1e6}, {[]float64{1e13, 3e13}, 2e13}} {
		m := NewMultiset(0, c.counts)
		total := m.CountDraws()
		selections := make([][repeatCount]float64, len(m))
		for repeat := range repeatCount {
			selected, rest := m.Split(rng, c.drawCount)
			if selected.CountDraws() != c.drawCount || rest.CountDraws() != total-c.drawCount {
				t.Fatalf("%v: split into %v and %v", c, selected, rest)
			}
			for _, atom := range selected {
				selections[atom.Index][repeat] = atom.Count
			}
		}
		for i, count := range c.counts {
			share := count / total
			expectedVariance := c.drawCount * share * (1 - share) * (total - c.drawCount) / (total - 1)
			mean, variance := stat.MeanVariance(selections[i][:], nil)
			if math.Abs(mean-c.drawCount*share) > 4*math.Sqrt(expectedVariance/repeatCount) || math.Abs(variance/expectedVariance-1) > 0.1 {
				t.Errorf("%v, atom %d: mean %g and variance %g, expected %g and %g", c, i, mean, variance, c.drawCount*share, expectedVariance)
			}
		}
	}
}

func TestSubsampleBoundsTheAtoms(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, counts := range [][]float64{{1}, {1000}, {1, 1, 1, 500}} {
		if atomCount := len(NewMultiset(0, slices.Repeat(counts, 2000)).Subsample(rng, 1000)); atomCount < 850 || atomCount > 1070 {
			t.Errorf("counts %v: %d atoms, expected about 1000", counts, atomCount)
		}
	}
}

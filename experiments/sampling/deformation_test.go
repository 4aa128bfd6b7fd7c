package sampling

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
)

// Equal seeds give a sample of μ and its image. Their cost must be the stated one, the map must be
// monotone, and it must be x − ∇φ/2.
func TestDeformationsHaveTheirCostAndPotential(t *testing.T) {
	const pointCount, step = 20_000, 1e-6
	newRandom := func() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }
	for _, name := range []string{"lognormal", "oblique", "rounded", "rings", "clusters"} {
		for _, c := range []struct {
			dimension int
			pair      string
		}{{1, "different"}, {5, "different"}, {2, "same"}} {
			family, _ := experiments.GetFamily(name)
			covariance := elliptic.RandomCovariance(c.dimension, newRandom())
			pair, err := family.NewPair(experiments.PairParameters{
				Measures: experiments.Measures{experiments.PairKey: c.pair}, Dimension: c.dimension,
				Covariances: [2]*mat.SymDense{covariance, covariance}, Shift: slices.Repeat([]float64{0.1}, c.dimension),
			})
			if err != nil {
				t.Fatal(err)
			}
			sources, images := pair.Draw[0](pointCount, newRandom()), pair.Draw[1](pointCount, newRandom())
			costs := make([]float64, pointCount)
			for i := range costs {
				costs[i] = math.Pow(floats.Distance(sources[i], images[i], 2), 2)
			}
			if mean, deviation := stat.MeanStdDev(costs, nil); math.Abs(mean-pair.Cost) > 4*deviation/math.Sqrt(pointCount)+1e-12 {
				t.Errorf("%s %+v: the sampled cost is %g, expected %g", name, c, mean, pair.Cost)
			}
			for i, x := range sources[:50] {
				if floats.Dot(x, images[i])+floats.Dot(sources[i+1], images[i+1]) < floats.Dot(x, images[i+1])+floats.Dot(sources[i+1], images[i])-1e-12 {
					t.Errorf("%s %+v: the map is not monotone at points %d and %d", name, c, i, i+1)
				}
				moved := slices.Clone(x)
				moved[0] += step
				if actual := x[0] - (pair.Potential(moved)-pair.Potential(x))/(2*step); math.Abs(actual-images[i][0]) > 1e-4 {
					t.Errorf("%s %+v: the potential maps to %g, expected %g", name, c, actual, images[i][0])
				}
			}
		}
	}
}

package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

func TestConvertWeightsKeepsTheTotalAndTheRatios(t *testing.T) {
	for _, weights := range [][2][]float64{{nil, {3, 1, 4}}, {{0.1, 1e-16, 7}, {1e300, 1e299, 2e300}}, {{1 << 52, 1, 2}, {1 << 52, 5, 1}}} {
		scale := NewMassScale(weights, [2]int{3, 3})
		for side, list := range weights {
			masses, _ := scale.ConvertWeights(side, list, 3, func(int) bool { return true })
			if total := masses[0].Add(masses[1]).Add(masses[2]); total != scale.GetTotal() {
				t.Errorf("the weights %v have the total %v, expected %v", list, total, scale.GetTotal())
			}
			if list != nil && math.Abs(masses[1].ToFloat()/masses[0].ToFloat()*list[0]/list[1]-1) > 1e-15 {
				t.Errorf("the weights %v have the masses %v", list, masses)
			}
		}
	}
}

// drawProblem returns random points with masses from 1 to maxMass units on the rows, and the same total on the columns.
func drawProblem(t *testing.T, rng *rand.Rand, n, d, maxMass int) (p Problem) {
	var sides [2]*geometry.Points
	counts := make([]float64, n)
	for i := range counts {
		counts[i] = float64(1 + rng.IntN(maxMass))
	}
	scale := NewMassScale([2][]float64{counts, nil}, [2]int{n, n})
	for side, masses := range []*[]Mass{&p.Supply, &p.Demand} {
		given, _ := scale.ConvertWeights(side, [2][]float64{counts, nil}[side], n, nil)
		points, weights := make([][]float64, n), make([]float64, n)
		for i := range points {
			weights[i] = given[i].ToFloat() / scale.GetTotal().ToFloat()
			for range d {
				points[i] = append(points[i], rng.NormFloat64())
			}
		}
		var index []int
		sides[side], index = geometry.NewPoints(points, weights)
		*masses = make([]Mass, n)
		for i, position := range index {
			(*masses)[position] = given[i]
		}
	}
	geometry.Centre(sides[0], sides[1])
	p.Geometry = geometry.NewCloud(geometry.Env{Context: t.Context(), Threads: 1, Kernels: kernel.Sets[0]}, sides[0], sides[1])
	return p
}

// assertOptimal checks the certificate: exact marginals, feasible duals, and no slack where there is flow.
func assertOptimal(t *testing.T, p Problem, s Solution) {
	t.Helper()
	getSlack := func(i, j int) float64 { return p.Geometry.GetCost(i, j) - s.F[i] - s.G[j] }
	sent, received := make([]Mass, len(p.Supply)), make([]Mass, len(p.Demand))
	for _, flow := range s.Plan {
		sent[flow.Row], received[flow.Column] = sent[flow.Row].Add(flow.Mass), received[flow.Column].Add(flow.Mass)
		if slack := getSlack(int(flow.Row), int(flow.Column)); math.Abs(slack) > 1e-10 {
			t.Fatalf("the flow %v has the slack %g", flow, slack)
		}
	}
	if !slices.Equal(sent, p.Supply) || !slices.Equal(received, p.Demand) {
		t.Error("the plan has the wrong marginals")
	}
	for i := range s.F {
		for j := range s.G {
			if getSlack(i, j) < -1e-10 {
				t.Fatalf("the pair (%d, %d) has the slack %g", i, j, getSlack(i, j))
			}
		}
	}
}

func TestSolutionsHaveACertificate(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, maxMass := range []int{1, 50} {
		for _, n := range []int{2, 30, 300} {
			p := drawProblem(t, rng, n, 3, maxMass)
			assertOptimal(t, p, p.Solve(nil, nil))
			assertOptimal(t, p, p.SolveNear(p.BuildNorthwestCornerPlan()))
			line := drawProblem(t, rng, n, 1, maxMass)
			assertOptimal(t, line, line.SolveSorted())
		}
	}
}

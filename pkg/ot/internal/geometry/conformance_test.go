package geometry_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// A conformanceCase is a geometry with an independent definition of its cost.
type conformanceCase struct {
	// newGeometry returns the geometry of two measures or, if isSelf, of the first against itself.
	newGeometry func(env geometry.Env, isSelf bool) (geometry.Geometry, costFunc)
	eps         []float64
	accuracies  []float64
}

type costFunc func(i, j int) float64

// A denseReference computes from the definitions, one pair at a time.
type denseReference struct {
	a, b []float64
	cost costFunc
	eps  float64
}

func (r denseReference) transposeReference() denseReference {
	return denseReference{r.b, r.a, func(j, i int) float64 { return r.cost(i, j) }, r.eps}
}

func (r denseReference) computeSoftmin(g []float64) []float64 {
	f, scores := make([]float64, len(r.a)), make([]float64, len(r.b))
	for i := range f {
		for j := range scores {
			scores[j] = g[j] - r.cost(i, j)
		}
		largest, sum := slices.Max(scores), 0.0
		f[i] = -largest
		if r.eps == 0 {
			continue
		}
		for j, score := range scores {
			if exponent := (score - largest) / r.eps; exponent > -200 {
				sum += r.b[j] * math.Exp(exponent)
			}
		}
		f[i] -= r.eps * math.Log(sum)
	}
	return f
}

// computeRow returns row i of the plan, scaled to sum to one.
func (r denseReference) computeRow(i int, f, g []float64) []float64 {
	row := make([]float64, len(g))
	for j := range row {
		row[j] = r.b[j] * math.Exp((f[i]+g[j]-r.cost(i, j))/r.eps)
	}
	return row
}

// assertPotential checks the weighted mean error in units of ε, and the error at each point more loosely.
func (r denseReference) assertPotential(t *testing.T, name string, actual, expected, weights []float64, accuracy float64) {
	t.Helper()
	mean := 0.0
	for i, w := range weights {
		difference := max(math.Abs(actual[i]-expected[i])-1e-14*math.Abs(expected[i]), 0) / r.eps
		mean += w * difference
		if !(difference <= 1000*accuracy) {
			t.Fatalf("%s[%d] is %.12g, expected %.12g at accuracy %g", name, i, actual[i], expected[i], accuracy)
		}
	}
	if mean > accuracy {
		t.Errorf("%s has a mean error of %.2g·ε, expected at most %.2g", name, mean, accuracy)
	}
}

// runConformanceSuite checks every capability of a geometry against the dense reference, on every kernel.
func runConformanceSuite(t *testing.T, c conformanceCase) {
	for _, eps := range c.eps {
		t.Run(fmt.Sprint("eps=", eps), func(t *testing.T) {
			t.Parallel()
			env := geometry.Env{Context: t.Context(), Threads: 1, Kernels: kernel.Sets[0]}
			geo, cost := c.newGeometry(env, false)
			a, b := geo.GetWeights()
			r := denseReference{a, b, cost, eps}
			g := r.transposeReference().computeSoftmin(make([]float64, len(a)))
			rng := rand.New(rand.NewPCG(1, 2))
			for j := range g {
				g[j] += eps * rng.NormFloat64() / 4
			}
			f := r.computeSoftmin(g)
			back := r.transposeReference().computeSoftmin(f)
			_, selfCost := c.newGeometry(env, true)
			self, selfPotential := denseReference{a, a, selfCost, eps}, make([]float64, len(a))
			for i := range selfPotential {
				selfPotential[i] = eps * (1 + rng.Float64())
			}
			selfBack := self.computeSoftmin(selfPotential)
			for _, env.Kernels = range kernel.Sets {
				for _, accuracy := range c.accuracies {
					checkSweeps(t, c, env, r, accuracy, f, g, back)
					geo, _ := c.newGeometry(env, true)
					actual := make([]float64, len(a))
					errorBound := geo.SelfSweep(eps, accuracy, selfPotential, actual)
					self.assertPotential(t, "SelfSweep", actual, selfBack, a, 2*max(accuracy, errorBound))
				}
				if explicit, _ := c.newGeometry(env, false); isExplicit(explicit) {
					checkSampler(t, explicit.(geometry.Explicit), r, f, g)
					checkPricer(t, explicit.(geometry.Explicit), r, g)
				}
			}
		})
	}
}

func isExplicit(geo geometry.Geometry) bool {
	_, ok := geo.(geometry.Explicit)
	return ok
}

func checkSweeps(t *testing.T, c conformanceCase, env geometry.Env, r denseReference, accuracy float64, f, g, back []float64) {
	t.Helper()
	var results [][]float64
	for _, env.Threads = range []int{1, 3} {
		geo, _ := c.newGeometry(env, false)
		actualF, actualBack := make([]float64, len(f)), make([]float64, len(g))
		errorBound := 2 * max(accuracy, geo.Sweep(r.eps, accuracy, actualF, g, actualBack))
		r.assertPotential(t, env.Kernels.Name+" Sweep f", actualF, f, r.a, errorBound)
		r.assertPotential(t, env.Kernels.Name+" Sweep back", actualBack, back, r.b, errorBound)
		results = append(results, slices.Concat(actualF, actualBack))
		floats.AddConst(1e3*r.eps, actualF) // a poor guess
		geo.Softmin(r.eps, accuracy, actualF, g)
		r.assertPotential(t, env.Kernels.Name+" Softmin", actualF, f, r.a, errorBound)
		if transposer, ok := geo.(geometry.Transposer); ok {
			transposer.Transpose().Softmin(r.eps, accuracy, actualBack, f)
			r.assertPotential(t, env.Kernels.Name+" transposed Softmin", actualBack, back, r.b, 4*errorBound)
		}
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("Sweep differs between 1 and 3 threads")
	}
}

func checkSampler(t *testing.T, geo geometry.Explicit, r denseReference, f, g []float64) {
	t.Helper()
	const repeatCount, perRow = 8, 12
	rowMass, actual, expected := make([]float64, len(f)), make([]float64, len(g)), make([]float64, len(g))
	for seed := range uint64(repeatCount) {
		for _, e := range geo.SampleRows(r.eps, slices.Clone(f), g, perRow, seed) {
			rowMass[e.Row] += e.Weight / repeatCount
			actual[e.Column] += e.Weight / repeatCount
		}
	}
	entropy, _ := geo.ComputeMoments(r.eps, g)
	for i, a := range r.a {
		row, expectedEntropy := r.computeRow(i, f, g), 0.0
		floats.AddScaled(expected, a, row)
		for j, p := range row {
			if p > 0 {
				expectedEntropy += p * math.Log(p/r.b[j])
			}
		}
		if !(math.Abs(entropy[i]-expectedEntropy) <= 1e-4+1e-13*math.Abs(f[i])/r.eps) {
			t.Fatalf("row %d has the entropy %g, expected %g", i, entropy[i], expectedEntropy)
		}
	}
	// About 100 draws a row leave a mean relative error near 0.1.
	if distance := max(floats.Distance(rowMass, r.a, 1), floats.Distance(actual, expected, 1)); distance > 0.25 {
		t.Errorf("the sampled plan's marginals are %g from the plan's", distance)
	}
}

func checkPricer(t *testing.T, geo geometry.Explicit, r denseReference, g []float64) {
	t.Helper()
	r.eps = 0
	f, actual := r.computeSoftmin(g), make([]float64, len(r.a))
	geo.Softmin(0, 0, actual, g)
	for i := range f {
		if !(math.Abs(actual[i]-f[i]) <= 1e-12*(1+math.Abs(f[i]))) {
			t.Fatalf("the minimum of row %d is %g, expected %g", i, actual[i], f[i])
		}
		if actual, expected := geo.GetCost(i, i%len(g)), r.cost(i, i%len(g)); math.Abs(actual-expected) > 1e-14*expected {
			t.Fatalf("the cost in row %d is %g, expected %g", i, actual, expected)
		}
		f[i] -= 1e-9 * (1 + math.Abs(f[i]))
	}
	if edges := geo.FindViolations(f, g); len(edges) > 0 {
		t.Errorf("feasible duals gave the violation %v", edges[0])
	}
	var expectedRows, actualRows []int32
	for i := 0; i < len(f); i += 7 {
		f[i] += 2e-9 * (1 + math.Abs(f[i]))
		expectedRows = append(expectedRows, int32(i))
	}
	for _, e := range geo.FindViolations(f, g) {
		actualRows = append(actualRows, e.Row)
	}
	slices.Sort(actualRows)
	if actualRows = slices.Compact(actualRows); !slices.Equal(actualRows, expectedRows) {
		t.Errorf("%d rows have violations, expected %d", len(actualRows), len(expectedRows))
	}
}

func drawWeights(rng *rand.Rand, n int) []float64 {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = rng.ExpFloat64()
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// drawClouds returns two centred samples of different laws. The first point of each is moved by outlier.
func drawClouds(n, m, d int, outlier float64) (rows, columns *geometry.Points) {
	rng := rand.New(rand.NewPCG(uint64(n), uint64(d)))
	draw := func(n int, stretch float64) *geometry.Points {
		points := make([][]float64, n)
		for i := range points {
			for k := range d {
				points[i] = append(points[i], rng.NormFloat64()*math.Pow(stretch, float64(k+1))/math.Sqrt(float64(d)))
			}
		}
		points[0][0] += outlier
		p, _ := geometry.NewPoints(points, drawWeights(rng, n))
		return p
	}
	rows, columns = draw(n, 1), draw(m, 0.8)
	geometry.Centre(rows, columns)
	return rows, columns
}

func newCloudCost(rows, columns *geometry.Points) costFunc {
	return func(i, j int) (sum float64) {
		y := columns.At(j)
		for k, x := range rows.At(i) {
			sum += (x - y[k]) * (x - y[k])
		}
		return sum
	}
}

func TestCloudConformance(t *testing.T) {
	for _, method := range []string{geometry.DenseName, geometry.BlockSparseName} {
		for _, size := range [][4]int{{5, 3, 2, 0}, {301, 450, 1, 0}, {603, 410, 2, 0}, {330, 290, 3, 1000}, {150, 200, 7, 0}} {
			t.Run(fmt.Sprint(method, size), func(t *testing.T) {
				rows, columns := drawClouds(size[0], size[1], size[2], float64(size[3]))
				runConformanceSuite(t, conformanceCase{
					newGeometry: func(env geometry.Env, isSelf bool) (geometry.Geometry, costFunc) {
						env.Method = method
						if isSelf {
							return geometry.NewCloud(env, rows, rows), newCloudCost(rows, rows)
						}
						return geometry.NewCloud(env, rows, columns), newCloudCost(rows, columns)
					},
					eps: []float64{1, 1e-2, 1e-4}, accuracies: []float64{1e-5, 1e-10},
				})
			})
		}
	}
}

func TestGridConformance(t *testing.T) {
	for _, lattice := range []geometry.Lattice{{Shape: []int{97}, Periodic: true}, {Shape: []int{12, 9}}, {Shape: []int{4, 6, 5}, Periodic: true}} {
		t.Run(fmt.Sprint(lattice), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(3, 4))
			rows, _ := geometry.NewCells(kernel.Sets[0], drawWeights(rng, lattice.Len()))
			columns, _ := geometry.NewCells(kernel.Sets[0], drawWeights(rng, lattice.Len()))
			nodes := make([][]float64, lattice.Len())
			for cell := range nodes {
				nodes[cell] = lattice.Node(cell)
			}
			cost := func(i, j int) (sum float64) {
				for k, x := range nodes[i] {
					gap := math.Abs(x - nodes[j][k])
					if lattice.Periodic {
						gap = min(gap, 1-gap)
					}
					sum += gap * gap
				}
				return sum
			}
			runConformanceSuite(t, conformanceCase{
				newGeometry: func(env geometry.Env, isSelf bool) (geometry.Geometry, costFunc) {
					if isSelf {
						return geometry.NewGrid(env, lattice, rows, rows), cost
					}
					return geometry.NewGrid(env, lattice, rows, columns), cost
				},
				eps: []float64{1, 1e-2, 1e-4}, accuracies: []float64{1e-10},
			})
		})
	}
}

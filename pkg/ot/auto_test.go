package ot_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot"
)

// readHistogram reads a file with a header, whose last column is a count.
func readHistogram(t *testing.T, name string) (histogram ot.Cloud) {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", "histograms", name+".csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for k, field := range record {
			if row[k], err = strconv.ParseFloat(field, 64); err != nil {
				t.Fatal(err)
			}
		}
		histogram.Points = append(histogram.Points, row[:len(row)-1])
		histogram.Counts = append(histogram.Counts, row[len(row)-1])
	}
	return histogram
}

func expandCounts(c ot.Cloud) (rows ot.Cloud) {
	for i, point := range c.Points {
		rows.Points = append(rows.Points, slices.Repeat([][]float64{point}, int(c.Counts[i]))...)
	}
	return rows
}

func convertCountsToWeights(c ot.Cloud, scale float64) ot.Cloud {
	return ot.Cloud{Points: c.Points, Weights: floats.ScaleTo(make([]float64, len(c.Counts)), scale, c.Counts)}
}

func mustChooseLambda(t testing.TB, mu, nu ot.Measure) float64 {
	t.Helper()
	lambda, err := ot.AutoLambda(t.Context(), mu, nu, ot.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return lambda
}

func assertNearExact(t *testing.T, what string, mu, nu ot.Cloud, expected float64) {
	t.Helper()
	for _, r := range mustSolve(t, mu, nu, ot.Settings{}, ot.S, ot.R) {
		assertClose(t, fmt.Sprint(what, ": ", r.Estimator), r.Value, expected, 0.01*expected)
	}
}

// assertNearExactInEveryForm checks two histograms as counts, as rows and as weights of several scales.
func assertNearExactInEveryForm(t *testing.T, name string, mu, nu ot.Cloud, expected float64) {
	t.Helper()
	assertNearExact(t, name+" as counts", mu, nu, expected)
	assertNearExact(t, name+" as rows", expandCounts(mu), expandCounts(nu), expected)
	for _, scale := range []float64{1, 1e-9} {
		assertNearExact(t, name+" as weights", convertCountsToWeights(mu, scale), convertCountsToWeights(nu, 3*scale), expected)
	}
	assertClose(t, name+": λ of counts", mustChooseLambda(t, mu, nu), mustChooseLambda(t, expandCounts(mu), expandCounts(nu)), 0)
}

func TestAutoLambdaOnStoredHistograms(t *testing.T) {
	// The expected values are from POT.
	for name, expected := range map[string]float64{
		"two-bins": 0.08196721311475408, "scores": 1.152, "poisson-counts": 1.6793893129770994, "lattice": 0.4031007751937982,
	} {
		assertNearExactInEveryForm(t, name, readHistogram(t, name+"-a"), readHistogram(t, name+"-b"), expected)
	}
}

// drawHistogram bins normal draws by rounding, and maps each bin's index to a coordinate.
func drawHistogram(rng *rand.Rand, drawCount, dimension int, scale, shift float64, getCentre func(bin float64) float64) (c ot.Cloud) {
	for _, point := range drawNormal(rng, drawCount, dimension, scale) {
		for k, v := range point {
			point[k] = getCentre(math.Round(v + shift))
		}
		if i := slices.IndexFunc(c.Points, func(other []float64) bool { return slices.Equal(point, other) }); i >= 0 {
			c.Counts[i]++
		} else {
			c.Points, c.Counts = append(c.Points, point), append(c.Counts, 1)
		}
	}
	return c
}

func TestAutoLambdaOnRandomHistograms(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 11))
	centres := map[string]func(float64) float64{
		"integers":    func(bin float64) float64 { return bin },
		"tenths":      func(bin float64) float64 { return 1e3 + bin/10 },
		"logarithmic": func(bin float64) float64 { return math.Exp(bin / 8) },
	}
	for _, c := range []struct {
		centres              string
		drawCount, dimension int
		scale                float64
	}{
		{"integers", 12, 1, 1}, {"tenths", 60, 1, 20}, {"tenths", 2000, 1, 40}, {"logarithmic", 800, 1, 10},
		{"integers", 80, 2, 4}, {"logarithmic", 1000, 2, 2}, {"tenths", 300, 3, 1.5}, {"integers", 400, 5, 0.45},
	} {
		for _, shift := range []float64{0, 0.3, 2} {
			mu := drawHistogram(rng, c.drawCount, c.dimension, c.scale, 0, centres[c.centres])
			nu := drawHistogram(rng, c.drawCount+7, c.dimension, c.scale, shift*c.scale, centres[c.centres])
			assertNearExactInEveryForm(t, fmt.Sprint(c, " shift ", shift), mu, nu, mustSolve(t, mu, nu, ot.Settings{}, ot.Plugin)[0].Value)
		}
	}
}

func TestAutoLambdaOnWeightedSupports(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 12))
	shared := drawNormal(rng, 150, 4, 1)
	bins := [][]float64{{0}, {0.001}, {1}, {50}}
	for name, pair := range map[string][2]ot.Cloud{
		"irregular shared support": {{Points: shared, Weights: drawWeights(rng, 150)}, {Points: shared, Weights: drawWeights(rng, 150)}},
		"few atoms": {
			{Points: drawNormal(rng, 6, 3, 1), Weights: drawWeights(rng, 6)}, {Points: drawNormal(rng, 9, 3, 1), Weights: drawWeights(rng, 9)},
		},
		"only the closest bins differ": {{Points: bins, Weights: []float64{2, 1, 60, 40}}, {Points: bins, Weights: []float64{1, 2, 60, 40}}},
		"uniform against uniform":      {{Points: listNodes([]int{10})}, {Points: listNodes([]int{14})}},
	} {
		assertNearExact(t, name, pair[0], pair[1], mustSolve(t, pair[0], pair[1], ot.Settings{}, ot.Plugin)[0].Value)
	}
}

func TestAutoLambdaSmoothsContinuousData(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 13))
	const pointCount, dimension = 600, 5
	points, other := drawNormal(rng, pointCount, dimension, 1), ot.Cloud{Points: drawNormal(rng, pointCount, dimension, 1)}
	expected := mustChooseLambda(t, ot.Cloud{Points: points}, other)
	bootstrap := make([]float64, pointCount)
	for range pointCount {
		bootstrap[rng.IntN(pointCount)]++
	}
	appendCopies := func(value float64, count int) ot.Cloud {
		return ot.Cloud{Points: slices.Concat(points, slices.Repeat([][]float64{slices.Repeat([]float64{value}, dimension)}, count))}
	}
	for name, mu := range map[string]ot.Cloud{
		"survey weights":  {Points: points, Weights: drawWeights(rng, pointCount)},
		"bootstrap":       {Points: points, Counts: bootstrap},
		"rounded":         mapCoordinates(ot.Cloud{Points: points}, func(v float64) float64 { return math.Round(10*v) / 10 }),
		"zero-inflated":   appendCopies(0, 4*pointCount),
		"sentinel values": appendCopies(-999, 30),
		"the same points": other,
	} {
		if lambda := mustChooseLambda(t, mu, other); lambda < expected/4 || lambda > 2*expected {
			t.Errorf("%s: λ = %g, expected about %g", name, lambda, expected)
		}
	}
	assertClose(t, "λ of counts", mustChooseLambda(t, ot.Cloud{Points: points, Counts: bootstrap}, mapCoordinates(other, math.Sinh)),
		mustChooseLambda(t, expandCounts(ot.Cloud{Points: points, Counts: bootstrap}), mapCoordinates(other, math.Sinh)), 0)
}

func TestAutoLambdaRetainsFivePercentOfTheMass(t *testing.T) {
	rng := rand.New(rand.NewPCG(14, 14))
	const pointCount = 200
	for _, dimension := range []int{1, 3, 40} {
		for _, transform := range []func(float64) float64{math.Tanh, func(v float64) float64 { return math.Exp(2 * v) }} {
			cloud := mapCoordinates(ot.Cloud{Points: drawNormal(rng, pointCount, dimension, 1)}, transform)
			lambda, retained := mustChooseLambda(t, cloud, cloud), 0.0
			for _, x := range cloud.Points {
				kernelSum := 0.0
				for _, y := range cloud.Points {
					kernelSum += math.Exp(-math.Pow(floats.Distance(x, y, 2), 2) / (2 * lambda))
				}
				retained += (1/kernelSum - 1.0/pointCount) / (pointCount - 1)
			}
			assertClose(t, fmt.Sprint("retained share in dimension ", dimension), retained, 0.05, 5e-4)
		}
	}
}

func TestAutoLambdaOnNearTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 15))
	for _, jitter := range []float64{1e-15, 1e-9, 1e-5} {
		drawScores := func(shift float64) ot.Cloud {
			return mapCoordinates(ot.Cloud{Points: drawNormal(rng, 400, 2, 0.6)}, func(v float64) float64 { return math.Round(v+shift) + jitter*rng.NormFloat64() })
		}
		mu, nu := drawScores(0), drawScores(0.3)
		assertNearExact(t, fmt.Sprint("jitter ", jitter), mu, nu, mustSolve(t, mu, nu, ot.Settings{}, ot.Plugin)[0].Value)
	}
}

func BenchmarkAutoLambda(b *testing.B) {
	for _, dimension := range []int{2, 10} {
		rng := rand.New(rand.NewPCG(1, 1))
		mu, nu := ot.Cloud{Points: drawNormal(rng, 100_000, dimension, 1)}, ot.Cloud{Points: drawNormal(rng, 100_000, dimension, 1)}
		b.Run(fmt.Sprint("d=", dimension), func(b *testing.B) {
			for b.Loop() {
				mustChooseLambda(b, mu, nu)
			}
		})
	}
}

package ot_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot"
)

// mustCalibrate returns the low end, the value and the high end, after checking their order.
func mustCalibrate(t testing.TB, mu, nu ot.Cloud, s ot.Settings) []float64 {
	t.Helper()
	r := mustSolve(t, mu, nu, s, ot.Calibrated)[0]
	if !(r.Low >= 0 && r.Low <= r.Value && r.Value <= r.High && r.High < math.Inf(1)) {
		t.Fatalf("low, value, high = %g, %g, %g, expected finite, nonnegative and in order", r.Low, r.Value, r.High)
	}
	return []float64{r.Low, r.Value, r.High}
}

// drawNormalCloud returns points with the independent coordinates transform(Z)/√d, for a standard normal Z.
func drawNormalCloud(rng *rand.Rand, n, d int, transform func(z float64) float64) ot.Cloud {
	root := math.Sqrt(float64(d))
	return mapCoordinates(ot.Cloud{Points: drawNormal(rng, n, d, 1)}, func(v float64) float64 { return transform(v*root) / root })
}

func keepCoordinate(z float64) float64 { return z }

func TestCalibratedCoversKnownDistances(t *testing.T) {
	// Each map is increasing in each coordinate, so W₂² = E(map(Z) − Z)² for a standard normal Z.
	maps := []struct {
		transform func(z float64) float64
		expected  float64
	}{
		{keepCoordinate, 0},
		{func(z float64) float64 { return z + 0.5 }, 0.25},
		{func(z float64) float64 { return 1.4 * z }, 0.16},
		{func(z float64) float64 { return math.Copysign(1, z) }, 2 - 2*math.Sqrt(2/math.Pi)},
		{func(z float64) float64 { return max(z, 0) }, 0.5},
	}
	for _, c := range []struct {
		n, m, d       int
		maxErrorRatio float64 // to the plug-in's
	}{{300, 300, 1, 1.3}, {200, 200, 5, 0.4}, {40, 400, 10, 0.2}, {45, 45, 64, 0.1}} {
		rng := rand.New(rand.NewPCG(17, uint64(c.d)))
		const repeatCount = 4
		var coveredCount, calibratedError, pluginError float64
		for _, law := range slices.Repeat(maps, repeatCount) {
			mu, nu := drawNormalCloud(rng, c.n, c.d, keepCoordinate), drawNormalCloud(rng, c.m, c.d, law.transform)
			estimate := mustCalibrate(t, mu, nu, ot.Settings{})
			if estimate[0] <= law.expected && law.expected <= estimate[2] {
				coveredCount++
			}
			calibratedError += math.Abs(estimate[1] - law.expected)
			pluginError += math.Abs(mustSolve(t, mu, nu, ot.Settings{}, ot.Plugin)[0].Value - law.expected)
		}
		if coverage := coveredCount / float64(repeatCount*len(maps)); coverage < 0.85 || calibratedError > c.maxErrorRatio*pluginError {
			t.Errorf("%+v: coverage %g, error ratio %g", c, coverage, calibratedError/pluginError)
		}
	}
}

func TestCalibratedIsInvariant(t *testing.T) {
	rng := rand.New(rand.NewPCG(18, 18))
	for name, pair := range map[string][2]ot.Cloud{
		"continuous":   {drawNormalCloud(rng, 150, 4, keepCoordinate), drawNormalCloud(rng, 110, 4, math.Exp)},
		"ties":         {drawNormalCloud(rng, 200, 2, math.Round), drawNormalCloud(rng, 200, 2, math.Ceil)},
		"singular":     {drawNormalCloud(rng, 20, 30, keepCoordinate), drawNormalCloud(rng, 24, 30, math.Exp)},
		"large sample": {drawNormalCloud(rng, 2500, 1, keepCoordinate), drawNormalCloud(rng, 2600, 1, math.Exp)},
	} {
		mu, nu := pair[0], pair[1]
		expected := mustCalibrate(t, mu, nu, ot.Settings{})
		shuffled := ot.Cloud{Points: slices.Clone(mu.Points)}
		rng.Shuffle(len(mu.Points), func(i, j int) { shuffled.Points[i], shuffled.Points[j] = shuffled.Points[j], shuffled.Points[i] })
		for variant, actual := range map[string][]float64{
			"row order":      mustCalibrate(t, shuffled, nu, ot.Settings{Threads: 1}),
			"argument order": mustCalibrate(t, nu, mu, ot.Settings{Threads: 7}),
		} {
			if !slices.Equal(actual, expected) {
				t.Errorf("%s, %s: %v, expected %v", name, variant, actual, expected)
			}
		}
		for _, unit := range []float64{1e-60, 3.7, 1e60} {
			convert := func(v float64) float64 { return unit * (v + 1000) }
			actual := mustCalibrate(t, mapCoordinates(mu, convert), mapCoordinates(nu, convert), ot.Settings{})
			for k := range actual {
				assertClose(t, fmt.Sprint(name, " in units of ", unit), actual[k]/(unit*unit), expected[k], 1e-6*expected[2])
			}
		}
	}
}

func TestCalibratedTreatsCountsAsRepeatedRows(t *testing.T) {
	mu, nu := readHistogram(t, "lattice-a"), readHistogram(t, "lattice-b")
	mu.Points, mu.Counts = append(mu.Points, []float64{-50, 50}), append(mu.Counts, 0)
	actual, expected := mustCalibrate(t, mu, nu, ot.Settings{}), mustCalibrate(t, expandCounts(mu), expandCounts(nu), ot.Settings{})
	if !slices.Equal(actual, expected) {
		t.Errorf("counts give %v, and rows %v", actual, expected)
	}
	// With 10¹⁴ draws the samples are their laws.
	floats.Scale(1e12, mu.Counts)
	floats.Scale(1e12, nu.Counts)
	for _, value := range mustCalibrate(t, mu, nu, ot.Settings{}) {
		assertClose(t, "large counts", value, 0.4031007751937982, 1e-5)
	}
}

func TestCalibratedOnDegenerateSamples(t *testing.T) {
	rng := rand.New(rand.NewPCG(19, 19))
	repeatPoint := func(point ...float64) ot.Cloud { return ot.Cloud{Points: slices.Repeat([][]float64{point}, 50)} }
	normal := drawNormalCloud(rng, 400, 2, keepCoordinate)
	embed := func(c ot.Cloud, f func(x []float64) []float64) (image ot.Cloud) {
		for _, x := range c.Points {
			image.Points = append(image.Points, f(x))
		}
		return image
	}
	onFirstAxis, onSecondAxis := func(x []float64) []float64 { return []float64{x[0], 0} }, func(x []float64) []float64 { return []float64{0, x[1]} }
	addConstantColumns := func(x []float64) []float64 {
		return append([]float64{7, x[0], x[0], 1e-9 * x[1]}, make([]float64, 200)...)
	}
	shifted := drawNormalCloud(rng, 400, 2, func(z float64) float64 { return z + 1 })
	for name, c := range map[string]struct {
		mu, nu             ot.Cloud
		expected, maxWidth float64
	}{
		"two points":        {repeatPoint(1, 2), repeatPoint(4, 6), 25, 0},
		"a point and a law": {repeatPoint(0, 0), normal, 1, 0.3},
		"identical":         {normal, normal, 0, 0.05},
		"orthogonal lines":  {embed(normal, onFirstAxis), embed(normal, onSecondAxis), 1, 0.3},
		"constant columns":  {embed(normal, addConstantColumns), embed(shifted, addConstantColumns), 1, 0.7},
	} {
		estimate := mustCalibrate(t, c.mu, c.nu, ot.Settings{})
		if estimate[0] > c.expected || estimate[2] < c.expected || estimate[2]-estimate[0] > c.maxWidth {
			t.Errorf("%s: %v, expected an interval around %g no wider than %g", name, estimate, c.expected, c.maxWidth)
		}
	}
}

func TestCalibratedReportsWhyItDoesNotApply(t *testing.T) {
	rng := rand.New(rand.NewPCG(20, 20))
	cloud, grid := drawNormalCloud(rng, ot.MinCalibratedRows, 1, keepCoordinate), drawGrid(rng, []int{20}, false)
	for reason, pair := range map[string][2]ot.Measure{
		"μ is a grid":      {grid, grid},
		"ν has weights":    {cloud, &ot.Cloud{Points: cloud.Points, Weights: drawWeights(rng, len(cloud.Points))}},
		"ν has 9":          {cloud, ot.Cloud{Points: cloud.Points[1:]}},
		"μ has 5":          {ot.Cloud{Points: cloud.Points[:2], Counts: []float64{2, 3}}, cloud},
		"at most 2⁵² draw": {ot.Cloud{Points: cloud.Points[:2], Counts: []float64{1 << 52, 1 << 52}}, cloud},
	} {
		_, solveErr := ot.Solve(t.Context(), pair[0], pair[1], ot.Settings{Estimator: ot.Calibrated})
		for _, err := range []error{solveErr, ot.ValidateCalibrated(pair[0], pair[1])} {
			if !errors.Is(err, ot.ErrNotApplicable) || !errors.Is(err, ot.ErrInput) || !strings.Contains(err.Error(), reason) {
				t.Errorf("error %v, expected ErrNotApplicable with %q", err, reason)
			}
		}
	}
	if err := ot.ValidateCalibrated(cloud, (*ot.Cloud)(nil)); !errors.Is(err, ot.ErrInput) || errors.Is(err, ot.ErrNotApplicable) {
		t.Errorf("a nil measure gives %v, expected ErrInput", err)
	}

	r := mustSolve(t, cloud, mapCoordinates(cloud, math.Exp), ot.Settings{}, ot.S, ot.Calibrated)[1]
	_, potentialErr := r.FirstPotential(t.Context(), cloud.Points)
	_, partsErr := r.Parts(t.Context())
	_, mapErr := r.Map(t.Context())
	if potentialErr == nil || partsErr == nil || mapErr == nil || r.Lambda != 0 {
		t.Errorf("errors %v, %v, %v and λ = %g, expected three errors and no λ", potentialErr, partsErr, mapErr, r.Lambda)
	}
}

func TestCalibratedStopsWhenCancelled(t *testing.T) {
	rng := rand.New(rand.NewPCG(21, 21))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	settings := ot.Settings{Estimator: ot.Calibrated, Threads: 1, Progress: func(float64) { cancel() }}
	_, err := ot.Solve(ctx, drawNormalCloud(rng, 100, 3, math.Exp), drawNormalCloud(rng, 100, 3, math.Exp), settings)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected context.Canceled", err)
	}
}

func BenchmarkCalibrated(b *testing.B) {
	for _, dimension := range []int{2, 10} {
		rng := rand.New(rand.NewPCG(1, 1))
		mu, nu := drawNormalCloud(rng, 10_000, dimension, keepCoordinate), drawNormalCloud(rng, 10_000, dimension, math.Tanh)
		for name, estimators := range map[string][]ot.Estimator{"calibrated": {ot.Calibrated}, "S,R": {ot.S, ot.R}} {
			b.Run(fmt.Sprintf("d=%d/%s", dimension, name), func(b *testing.B) {
				for b.Loop() {
					mustSolve(b, mu, nu, ot.Settings{}, estimators...)
				}
			})
		}
	}
}

// The interval must be finite and ordered, and its low end must not exceed exact transport by more than round-off.
func TestCalibratedOnHardSamples(t *testing.T) {
	rng := rand.New(rand.NewPCG(25, 25))
	transforms := []func(z float64) float64{
		keepCoordinate, math.Round, math.Tan,
		func(float64) float64 { return 3 },
		func(z float64) float64 { return 1e-12 * z },
		func(z float64) float64 { return 1e140 * z },
		func(z float64) float64 { return math.Exp(10 * z) },
		func(z float64) float64 { return max(z, 2) },
		func(z float64) float64 { return math.Round(z) + 1e-13*z },
		func(z float64) float64 { return z - 1e9*math.Floor(max(z, 0)/2) },
	}
	for range 150 {
		dimension, first, second := []int{1, 2, 3, 12}[rng.IntN(4)], rng.IntN(len(transforms)), rng.IntN(len(transforms))
		mu := drawNormalCloud(rng, ot.MinCalibratedRows+rng.IntN(50), dimension, transforms[first])
		nu := drawNormalCloud(rng, ot.MinCalibratedRows+rng.IntN(50), dimension, transforms[second])
		low, exact := mustCalibrate(t, mu, nu, ot.Settings{})[0], mustSolve(t, mu, nu, ot.Settings{}, ot.Plugin)[0].Value
		if low > exact*(1+1e-6) {
			t.Errorf("transforms %d and %d in dimension %d: low = %g, and exact transport costs %g", first, second, dimension, low, exact)
		}
	}
}

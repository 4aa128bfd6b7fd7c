package ot_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

func mustRunPermutationTest(t testing.TB, mu, nu ot.Measure, s ot.Settings, permutationCount int) ot.PermutationTest {
	t.Helper()
	test, err := ot.RunPermutationTest(t.Context(), mu, nu, s, permutationCount)
	if err != nil {
		t.Fatal(err)
	}
	return *test
}

func TestPermutationTestHoldsItsLevel(t *testing.T) {
	const repeatCount, permutationCount, level = 300, 19, 0.05
	for _, sizes := range [][2]int{{15, 15}, {8, 40}} {
		rng := rand.New(rand.NewPCG(22, uint64(sizes[0])))
		var rejectedCount, pValueSum, valueSum, nullMeanSum float64
		for range repeatCount {
			test := mustRunPermutationTest(t, drawNormalCloud(rng, sizes[0], 3, math.Sinh), drawNormalCloud(rng, sizes[1], 3, math.Sinh), ot.Settings{}, permutationCount)
			if test.PValue <= level {
				rejectedCount++
			}
			pValueSum, valueSum, nullMeanSum = pValueSum+test.PValue, valueSum+test.Value, nullMeanSum+test.NullMean
		}
		// The first two tolerances are three standard errors.
		assertClose(t, "rejection rate", rejectedCount/repeatCount, level, 3*math.Sqrt(level*(1-level)/repeatCount))
		assertClose(t, "mean p-value", pValueSum/repeatCount, 0.5+level/2, 3/math.Sqrt(12*repeatCount))
		assertClose(t, "null mean over mean S", nullMeanSum/valueSum, 1, 0.05)
	}
}

func TestPermutationTestMatchesFishersExactTest(t *testing.T) {
	// On two points S is the difference of the proportions. Of the C(16, 8) = 12870 splits,
	// 2·(1 + 8² + 28²) have one of at least 6/8 − 2/8.
	points := [][]float64{{0}, {1}}
	mu, nu := ot.Cloud{Points: points, Counts: []float64{6, 2}}, ot.Cloud{Points: points, Counts: []float64{2, 6}}
	test := mustRunPermutationTest(t, mu, nu, ot.Settings{}, 4999)
	assertClose(t, "p-value", test.PValue, 1698.0/12870, 0.015)
	if rows := mustRunPermutationTest(t, expandCounts(mu), expandCounts(nu), ot.Settings{}, 4999); rows.PValue != test.PValue {
		t.Errorf("rows give p = %g, and counts %g", rows.PValue, test.PValue)
	}
}

func TestPermutationTestDetectsADifferenceInAnyRowOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(23, 23))
	mu, nu := drawNormalCloud(rng, 60, 2, keepCoordinate), drawNormalCloud(rng, 90, 2, math.Exp)
	mu.Weights = drawWeights(rng, 60)
	test := mustRunPermutationTest(t, mu, nu, ot.Settings{}, 99)
	s := mustSolve(t, mu, nu, ot.Settings{}, ot.S)[0]
	if test.PValue != 0.01 || test.Value != s.Value || test.Lambda != s.Lambda || test.NullMean > s.Value/2 {
		t.Errorf("%+v, expected p = 0.01, S = %g and λ = %g", test, s.Value, s.Lambda)
	}
	slices.Reverse(mu.Points)
	slices.Reverse(mu.Weights)
	assertClose(t, "null mean of reversed rows", mustRunPermutationTest(t, mu, nu, ot.Settings{Threads: 5}, 99).NullMean, test.NullMean, 1e-9)
	if same := mustRunPermutationTest(t, nu, nu, ot.Settings{}, 9); same.PValue != 1 {
		t.Errorf("identical samples give p = %g, expected 1", same.PValue)
	}
}

func TestPermutationTestErrors(t *testing.T) {
	rng := rand.New(rand.NewPCG(24, 24))
	cloud, grid := drawNormalCloud(rng, 20, 1, keepCoordinate), drawGrid(rng, []int{20}, false)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for name, c := range map[string]struct {
		mu               ot.Measure
		permutationCount int
		expected         error
	}{
		"no permutations": {cloud, 0, ot.ErrInput},
		"too many":        {cloud, ot.MaxPermutations + 1, ot.ErrInput},
		"nil":             {nil, 9, ot.ErrInput},
		"empty":           {ot.Cloud{}, 9, ot.ErrInput},
		"grid":            {grid, 9, ot.ErrNotApplicable},
	} {
		if _, err := ot.RunPermutationTest(ctx, c.mu, cloud, ot.Settings{}, c.permutationCount); !errors.Is(err, c.expected) {
			t.Errorf("%s: error %v, expected %v", name, err, c.expected)
		}
	}
	if _, err := ot.RunPermutationTest(ctx, cloud, cloud, ot.Settings{Threads: 1, Progress: func(float64) { cancel() }}, 9); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected context.Canceled", err)
	}
}

func BenchmarkPermutationTest(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	mu, nu := drawNormalCloud(rng, 500, 5, keepCoordinate), drawNormalCloud(rng, 500, 5, math.Tanh)
	for b.Loop() {
		mustRunPermutationTest(b, mu, nu, ot.Settings{}, 999)
	}
}

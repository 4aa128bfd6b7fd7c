package ot

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// MaxPermutations is the largest permutationCount of [RunPermutationTest].
const MaxPermutations = 10_000_000

// A PermutationTest is the result of a test of the hypothesis that two samples have the same law.
type PermutationTest struct {
	Lambda           float64
	Value            float64 // S between the samples as given
	PermutationCount int
	// PValue is (1 + k)/(1 + PermutationCount), where k permutations have an S of at least Value.
	PValue float64
	// NullMean is the mean S of the permutations: what S is on samples of these sizes from one law.
	NullMean float64
}

// permutationTolerance is the default marginal error of a permuted S. The error of the value is of
// second order in it, and the solver bounds that by itself.
const permutationTolerance = 1e-3

// RunPermutationTest compares S between two clouds with S between random splits of their union into
// the same sizes, all at the λ of the settings, whose estimator it ignores. Counts are permuted as
// repeated rows. A weight stays with its row, after each cloud's weights are scaled to a mean of one.
// The result is deterministic, and does not depend on the order of the rows.
func RunPermutationTest(ctx context.Context, mu, nu Measure, s Settings, permutationCount int) (*PermutationTest, error) {
	if permutationCount < 1 || permutationCount > MaxPermutations {
		return nil, newInputError("the number of permutations is %d; it must be from 1 to %d", permutationCount, MaxPermutations)
	}
	var clouds [2]Cloud
	for k, measure := range [2]Measure{mu, nu} {
		var err error
		if clouds[k], err = getSampleCloud(measure, "the permutation test", sideNames[k]); err != nil {
			return nil, err
		}
	}
	reportProgress := s.Progress
	s.Estimator, s.Progress = S, nil
	observed, err := Solve(ctx, mu, nu, s)
	if err != nil {
		return nil, err
	}
	settings := s.getSubproblemSettings(S, 1)
	settings.Lambda, settings.Tolerance = observed.Lambda, cmp.Or(s.Tolerance, permutationTolerance)
	union := newPermutationPool(clouds)
	taskContext, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	values, isExtreme := make([]float64, permutationCount), make([]bool, permutationCount)
	observed.settings.newEnv(taskContext).RunTasks(permutationCount, func(worker, task int) {
		first, second := union.drawSplit(rand.New(rand.NewPCG(uint64(task), 0)))
		permuted, err := Solve(taskContext, first, second, settings)
		if err != nil {
			cancel(err)
			return
		}
		values[task] = permuted.Value
		isExtreme[task] = permuted.Value >= (1-tieTolerance)*observed.Value
		if worker == 0 && reportProgress != nil {
			reportProgress(float64(task) / float64(permutationCount))
		}
	})
	if taskContext.Err() != nil {
		return nil, cmp.Or(ctx.Err(), context.Cause(taskContext))
	}
	if reportProgress != nil {
		reportProgress(1)
	}
	extremeCount := len(slices.DeleteFunc(isExtreme, func(extreme bool) bool { return !extreme }))
	return &PermutationTest{
		Lambda: observed.Lambda, Value: observed.Value, PermutationCount: permutationCount,
		PValue: float64(1+extremeCount) / float64(1+permutationCount), NullMean: stat.Mean(values, nil),
	}, nil
}

// tieTolerance is the relative difference up to which two values of S count as equal: the solver's
// bound on the error of each, twice. Discrete data has many such ties, and a valid p-value counts them.
const tieTolerance = 2e-3

// A permutationPool is the union of two clouds, in an order that does not depend on that of their rows.
type permutationPool struct {
	rows       [][]float64 // the coordinates, and then the weight of one draw
	draws      resample.Multiset
	firstCount float64 // the draws of the first cloud
}

func newPermutationPool(clouds [2]Cloud) *permutationPool {
	var rows [][]float64
	var counts []float64
	pool := &permutationPool{}
	for k, cloud := range clouds {
		ones := slices.Repeat([]float64{1}, len(cloud.Points))
		weights, cloudCounts := ones, ones
		if cloud.Counts != nil {
			cloudCounts = cloud.Counts
		}
		if cloud.Weights != nil {
			weights, cloudCounts = scaleToUnitMean(cloud.Weights)
		}
		for i, point := range cloud.Points {
			rows = append(rows, append(slices.Clip(point), weights[i]))
		}
		counts = append(counts, cloudCounts...)
		if k == 0 {
			pool.firstCount = floats.Sum(counts)
		}
	}
	sample := resample.NewSample(rows, counts)
	pool.rows, pool.draws = sample.Points, resample.NewMultiset(0, sample.Counts)
	return pool
}

// scaleToUnitMean returns weights whose positive ones have mean one, and a count of 1 for each of those.
func scaleToUnitMean(weights []float64) (scaled, counts []float64) {
	scaled, counts = make([]float64, len(weights)), make([]float64, len(weights))
	largest := slices.Max(weights)
	for i, weight := range weights {
		if scaled[i] = weight / largest; scaled[i] > 0 {
			counts[i] = 1
		}
	}
	floats.Scale(floats.Sum(counts)/floats.Sum(slices.Sorted(slices.Values(scaled))), scaled)
	return scaled, counts
}

// drawSplit returns the two clouds of one random permutation.
func (p *permutationPool) drawSplit(rng *rand.Rand) (first, second Cloud) {
	selected, rest := p.draws.Split(rng, p.firstCount)
	return p.newCloud(selected), p.newCloud(rest)
}

func (p *permutationPool) newCloud(draws resample.Multiset) Cloud {
	cloud := Cloud{Points: make([][]float64, len(draws)), Weights: make([]float64, len(draws))}
	for i, atom := range draws {
		row := p.rows[atom.Index]
		cloud.Points[i], cloud.Weights[i] = row[:len(row)-1], atom.Count*row[len(row)-1]
	}
	return cloud
}

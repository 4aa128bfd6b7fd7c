package ot_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/w2lab/w2lab/pkg/ot"
)

func TestNilArgumentsAreErrors(t *testing.T) {
	cloud := ot.Cloud{Points: [][]float64{{0}, {1}}}
	result := mustSolve(t, cloud, &cloud, ot.Settings{}, ot.S)[0]
	var nilContext context.Context
	var errs []error
	record := func(_ any, err error) { errs = append(errs, err) }
	for _, measure := range []ot.Measure{nil, (*ot.Cloud)(nil), (*ot.Grid)(nil)} {
		record(ot.Solve(t.Context(), measure, cloud, ot.Settings{}))
		record(ot.AutoLambda(t.Context(), cloud, measure, ot.Settings{}))
	}
	record(ot.Solve(nilContext, cloud, cloud, ot.Settings{}))
	record(ot.AutoLambda(nilContext, cloud, cloud, ot.Settings{}))
	for r, ctx := range map[*ot.Result]context.Context{nil: t.Context(), new(ot.Result): t.Context(), result: nilContext} {
		record(r.Parts(ctx))
		record(r.Map(ctx))
		record(r.FirstPotential(ctx, cloud.Points))
		record(r.SecondPotential(ctx, cloud.Points))
	}
	for k, err := range errs {
		if !errors.Is(err, ot.ErrInput) {
			t.Errorf("call %d returned %v, expected an input error", k, err)
		}
	}
}

func TestCountsEqualRepeatedRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 9))
	var counted, repeated [2]ot.Cloud
	for k := range counted {
		counted[k].Points = drawNormal(rng, 40, 2, 1-0.3*float64(k))
		for _, x := range counted[k].Points {
			count := rng.IntN(5)
			counted[k].Counts = append(counted[k].Counts, float64(count))
			repeated[k].Points = append(repeated[k].Points, slices.Repeat([][]float64{x}, count)...)
		}
	}
	expected := mustSolve(t, repeated[0], repeated[1], ot.Settings{Tolerance: 1e-10}, ot.T, ot.S, ot.R)
	for k, actual := range mustSolve(t, counted[0], counted[1], ot.Settings{Tolerance: 1e-10}, ot.T, ot.S, ot.R) {
		assertClose(t, "λ", actual.Lambda, expected[k].Lambda, 1e-12)
		assertClose(t, "value", actual.Value, expected[k].Value, 1e-9)
		assertClose(t, "standard error", actual.StandardError, expected[k].StandardError, 1e-7)
	}
	counted[0].Counts[0] = 0.5
	if _, err := ot.Solve(t.Context(), counted[0], counted[1], ot.Settings{}); !errors.Is(err, ot.ErrInput) {
		t.Errorf("a count of 0.5 gave %v, expected an input error", err)
	}
}

func TestEqualWeightsEqualNoWeights(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 9))
	mu, nu := ot.Cloud{Points: drawNormal(rng, 300, 3, 1)}, ot.Cloud{Points: drawNormal(rng, 300, 3, 0.7)}
	expected := mustSolve(t, mu, nu, ot.Settings{Lambda: 0.01}, ot.S, ot.Plugin)
	mu.Weights, nu.Weights = slices.Repeat([]float64{1.0 / 300}, 300), slices.Repeat([]float64{0.7}, 300)
	for k, actual := range mustSolve(t, mu, nu, ot.Settings{Lambda: 0.01}, ot.S, ot.Plugin) {
		if actual.Value != expected[k].Value || actual.Iterations != expected[k].Iterations || !slices.Equal(actual.Plan, expected[k].Plan) {
			t.Errorf("%v differs with equal weights", actual.Estimator)
		}
	}
}

func TestProgressRisesToOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 3))
	var fractions []float64
	settings := ot.Settings{Lambda: 0.01, Progress: func(fraction float64) { fractions = append(fractions, fraction) }}
	mustSolve(t, ot.Cloud{Points: drawNormal(rng, 200, 2, 1)}, ot.Cloud{Points: drawNormal(rng, 200, 2, 0.5)}, settings, ot.R, ot.Plugin)
	if len(fractions) < 10 || !slices.IsSorted(fractions) || fractions[len(fractions)-1] != 1 {
		t.Errorf("got the fractions %v, expected many that rise to 1", fractions)
	}
}

func TestBlockSparseMatchesDense(t *testing.T) {
	for name, d := range map[string]int{"normal": 1, "weights": 2, "clusters": 3, "heavy tails": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(4, uint64(d)))
			mu, nu := shapes[name](rng, drawNormal(rng, 1300, d, 1), 0), shapes[name](rng, drawNormal(rng, 1100, d, 0.7), 1)
			settings := ot.Settings{Lambda: 2e-3, Geometry: ot.GeometryBlockSparse, Threads: 1}
			sparse := mustSolve(t, mu, nu, settings, ot.T, ot.S)
			checkT(t, mu, nu, sparse[0], ot.DefaultTolerance)
			settings.Threads = 5
			if parallel := mustSolve(t, mu, nu, settings, ot.S)[0]; parallel.Value != sparse[1].Value || !slices.Equal(parallel.F, sparse[1].F) {
				t.Error("S differs between 1 and 5 threads")
			}
			checkPlugin(t, mu, nu, mustSolve(t, mu, nu, settings, ot.Plugin)[0])
			settings.Geometry = ot.GeometryDense
			dense := mustSolve(t, mu, nu, settings, ot.S)[0]
			assertClose(t, "S", sparse[1].Value, dense.Value, 1e-6*(1+dense.Value))
			if sparse[1].Geometry != ot.GeometryBlockSparse || dense.Geometry != ot.GeometryDense {
				t.Errorf("got the geometries %q and %q", sparse[1].Geometry, dense.Geometry)
			}
		})
	}
}

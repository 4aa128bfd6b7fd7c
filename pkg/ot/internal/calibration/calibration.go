// Package calibration estimates W₂² between two laws from samples, with an interval. It measures the
// sampling bias of exact transport on a pair of laws that is built from the samples and whose
// distance is known. docs/calibrated.md derives the method.
package calibration

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// MinDrawCount is the least size of a sample: two parts of minPartSize draws.
const MinDrawCount = 2 * minPartSize

// A Solver returns the cost of exact transport between two clouds, whose counts may be fractions, and its
// potentials at their points. It is called from several goroutines at once.
type Solver func(clouds [2]resample.Sample, threadCount int) (cost float64, potentials [2][]float64, err error)

// The sizes of the exact solves, which bound the time. An atom is a distinct point.
const (
	minBlockAtoms = 2000   // of each side of the large block; a smaller sample is used whole
	maxBlockAtoms = 50_000 // at which the sampling error of a block is below 1% of the variance
	blockDivisor  = 5      // a sample's atoms over the large block's, between those bounds
	maxPartCount  = 8      // the size of the large block over that of a small one
	minPartSize   = 5      // the least draws of a side of a small block

)

// Run estimates W₂² from two samples of at least MinDrawCount draws each. It calls reportProgress
// from the caller's goroutine.
func Run(env geometry.Env, samples [2]resample.Sample, solver Solver, reportProgress func(fraction float64)) (Estimate, error) {
	if compareSamples(samples[0], samples[1]) > 0 {
		samples[0], samples[1] = samples[1], samples[0]
	}
	original := newPool(samples)
	if original.scale == 0 {
		cost := floats.Dot(original.shift, original.shift)
		return Estimate{Value: cost, Low: cost, High: cost}, nil
	}
	rng := rand.New(rand.NewPCG(0, 0))
	var source block
	blockAtoms := min(max(original.all.countAtoms()/2/blockDivisor, minBlockAtoms), maxBlockAtoms)
	for side, draws := range original.all {
		source[side] = draws.Subsample(rng, blockAtoms)
	}
	m := chooseModel(original, source, rng)

	drawCount := min(source[0].CountDraws(), source[1].CountDraws())
	partCount := min(maxPartCount, math.Floor(drawCount/minPartSize))
	levels := [2]level{newLevel(source, drawCount, rng), newLevel(source, math.Floor(drawCount/partCount), rng)}
	for k, l := range levels {
		gaps := slices.Concat(l.observed, l.permuted)
		errs := make([]error, len(gaps))
		env.RunTasks(len(gaps), func(worker, task int) {
			errs[task] = gaps[task].solveGap(m, solver, max(env.Threads/len(gaps), 1))
			if worker == 0 {
				reportProgress((float64(k) + float64(task+1)/float64(len(gaps))) / float64(len(levels)))
			}
		})
		if err := cmp.Or(env.Err(), cmp.Or(errs...)); err != nil {
			return Estimate{}, err
		}
	}
	s := statistics{
		original: original, bound: computeLowerBound(original, m), shapeNoiseCost: m.noiseCost,
		large: levels[0].summarizeLevel(m.images), small: levels[1].summarizeLevel(m.images), partCount: partCount,
	}
	return s.combineStatistics(), nil
}

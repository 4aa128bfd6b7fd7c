package calibration

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// A block is a set of draws for each of the two sides of a transport. Its indices are rows of a [pool].
type block [2]resample.Multiset

func (b block) countAtoms() int { return len(b[0]) + len(b[1]) }

// getMeanWeight returns 1/n + 1/m, to which the second-order bias of a smooth statistic is proportional.
func (b block) getMeanWeight() float64 { return 1/b[0].CountDraws() + 1/b[1].CountDraws() }

// permuteRows returns a block of the same draws and sizes in which both sides have the same law.
// Each side takes its proportional share of each input side, so no mass has to move between the two.
func (b block) permuteRows(rng *rand.Rand) block {
	n, m := b[0].CountDraws(), b[1].CountDraws()
	exchangeCount := math.Round(n * (m / (n + m)))
	leavingFirst, stayingFirst := b[0].Split(rng, exchangeCount)
	leavingSecond, stayingSecond := b[1].Split(rng, exchangeCount)
	return block{slices.Concat(stayingFirst, leavingSecond), slices.Concat(leavingFirst, stayingSecond)}
}

// A pool holds the distinct points of both samples, each sample centred, in units of √scale.
type pool struct {
	points *mat.Dense
	all    block
	shift  []float64 // the first sample's mean less the second's
	scale  float64   // a squared distance in the caller's units; 0 if each sample is one point
}

func newPool(samples [2]resample.Sample) *pool {
	firstLength, dimension := len(samples[0].Points), len(samples[0].Points[0])
	p := &pool{
		points: mat.NewDense(firstLength+len(samples[1].Points), dimension, nil),
		all:    block{resample.NewMultiset(0, samples[0].Counts), resample.NewMultiset(firstLength, samples[1].Counts)},
	}
	var means, origins [2][]float64
	for side, draws := range p.all {
		// Subtracting a point of the sample first makes the round-off independent of the offset.
		origins[side] = samples[side].Points[len(draws)/2]
		means[side] = make([]float64, dimension)
		drawCount := draws.CountDraws()
		for i, atom := range draws {
			floats.SubTo(p.getRow(atom.Index), samples[side].Points[i], origins[side])
			floats.AddScaled(means[side], atom.Count/drawCount, p.getRow(atom.Index))
		}
		for _, atom := range draws {
			floats.Sub(p.getRow(atom.Index), means[side])
		}
		p.scale += p.computeSecondMoment(draws) / 2
	}
	p.shift = floats.SubTo(make([]float64, dimension), origins[0], origins[1])
	floats.Add(p.shift, means[0])
	floats.Sub(p.shift, means[1])
	if p.scale > 0 {
		floats.Scale(1/math.Sqrt(p.scale), p.points.RawMatrix().Data)
	}
	return p
}

func (p *pool) getRow(index int) []float64 { return p.points.RawRowView(index) }
func (p *pool) getDimension() int          { return p.points.RawMatrix().Cols }

// getSide returns the sample that a row belongs to.
func (p *pool) getSide(index int) int {
	if index < len(p.all[0]) {
		return 0
	}
	return 1
}

func (p *pool) computeSquaredNorm(index int) float64 {
	return floats.Dot(p.getRow(index), p.getRow(index))
}

// computeSecondMoment returns the mean of |x|² over the draws.
func (p *pool) computeSecondMoment(draws resample.Multiset) (moment float64) {
	drawCount := draws.CountDraws()
	for _, atom := range draws {
		moment += atom.Count / drawCount * p.computeSquaredNorm(atom.Index)
	}
	return moment
}

// gatherWeightedRows returns the draws' rows of a matrix, each times the root of its weight.
// The Gram matrix of its columns is their second moment.
func gatherWeightedRows(points *mat.Dense, draws resample.Multiset) *mat.Dense {
	rows, drawCount := mat.NewDense(len(draws), points.RawMatrix().Cols, nil), draws.CountDraws()
	for i, atom := range draws {
		floats.ScaleTo(rows.RawRowView(i), math.Sqrt(atom.Count/drawCount), points.RawRowView(atom.Index))
	}
	return rows
}

// compareSamples orders two samples, so that the estimate does not depend on which comes first.
func compareSamples(a, b resample.Sample) int {
	return cmp.Or(slices.CompareFunc(a.Points, b.Points, slices.Compare), slices.Compare(a.Counts, b.Counts))
}

// An influence holds, for each row of a pool, the sum of its draws' first-order effects on a statistic.
type influence []float64

// addMean adds the effects on coefficient × the mean over the draws of values, which has one
// element for each atom. It returns that mean.
func (u influence) addMean(coefficient float64, draws resample.Multiset, values []float64) (mean float64) {
	drawCount := draws.CountDraws()
	for i, atom := range draws {
		mean += atom.Count / drawCount * values[i]
	}
	for i, atom := range draws {
		u[atom.Index] += coefficient * atom.Count / drawCount * (values[i] - mean)
	}
	return mean
}

// computeCovariance returns the first-order covariance of two statistics of the draws.
func computeCovariance(b block, u, v influence) (covariance float64) {
	for _, draws := range b {
		for _, atom := range draws {
			covariance += u[atom.Index] * v[atom.Index] / atom.Count
		}
	}
	return covariance
}

package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The constants of the subsample were tuned on the benchmark's problems.
const (
	subsampleRatio      = 8
	minSubsampledPoints = 800 // below it a coarse problem costs more than it saves
	tailFraction        = 0.4 // of the subsample that is drawn in proportion to a power of the radius
	maxTailPower        = 8   // of the squared radius; otherwise 1.5·√d
	maxTailSquare       = 10  // in mean squared radii, beyond which no point is favoured further

	maxMatchedDimension   = 24 // matching the moments costs d² a point
	minPointsPerDimension = 20
	maxCovarianceChange   = 0.5 // relative; a larger one is no first-order correction
)

// getSubsample returns a fraction of the points, weighted to represent all, or p itself if it is small.
func (p *Points) getSubsample() *Points {
	if p.Len() < minSubsampledPoints {
		return p
	}
	return p.subsample.getValue(func() *Points {
		subsample := p.SelectSubset(p.drawSystematicSample(float64(p.Len()) / subsampleRatio))
		subsample.matchMoments(p)
		return subsample
	})
}

// drawSystematicSample takes at most count points, evenly along the tree. It favours heavy points,
// and those in the tails, where neighbours are too far apart to represent each other.
func (p *Points) drawSystematicSample(count float64) (list []int, weights []float64) {
	getShare := func(i int) float64 { return (p.Weights[i] + 1/float64(p.Len())) / 2 }
	power := min(int(math.Round(1.5*math.Sqrt(float64(p.D)))), maxTailPower)
	tail, mean := make([]float64, p.Len()), 1e-300
	for i, square := range p.square {
		tail[i] = 1
		for range power {
			tail[i] *= min(square/(p.typical+1e-300), maxTailSquare)
		}
		mean += getShare(i) * tail[i]
	}
	cumulative := 0.5
	for i, w := range p.Weights {
		probability := min(1, count*getShare(i)*(1-tailFraction+tailFraction*tail[i]/mean))
		cumulative += probability
		if cumulative >= 1 {
			cumulative--
			list, weights = append(list, i), append(weights, w/probability)
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return list, weights
}

// matchMoments gives a subsample nearly the mean and covariance of the whole, if that is a small
// change. An error in those is what Sinkhorn's steps are slowest to correct.
func (p *Points) matchMoments(whole *Points) {
	if p.D > maxMatchedDimension || p.Len() < minPointsPerDimension*p.D {
		return
	}
	own, difference := p.computeMoments(), whole.computeMoments()
	difference.Sub(difference, own)
	var change mat.Dense // to first order, (1, x)·change is what must be added to x
	if change.Solve(own, difference) != nil {
		return
	}
	for k := range p.D {
		if row := change.RawRowView(k + 1)[1:]; !(floats.Norm(row, 2) < maxCovarianceChange) {
			return
		}
	}
	displacement := make([]float64, p.D)
	for i := range p.Len() {
		copy(displacement, change.RawRowView(0)[1:])
		for k, x := range p.At(i) {
			floats.AddScaled(displacement, x/2, change.RawRowView(k + 1)[1:])
		}
		floats.Add(p.At(i), displacement)
		p.square[i] = floats.Dot(p.At(i), p.At(i))
	}
}

// computeMoments returns the mean of (1, x)·(1, x)ᵀ.
func (p *Points) computeMoments() *mat.Dense {
	n := p.Len()
	axes := make([]float64, (p.D+1)*n)
	for i, w := range p.Weights {
		root := math.Sqrt(w)
		axes[i] = root
		for k, x := range p.At(i) {
			axes[(k+1)*n+i] = root * x
		}
	}
	var sum mat.SymDense
	sum.SymOuterK(1, mat.NewDense(p.D+1, n, axes))
	return mat.DenseCopyOf(&sum)
}

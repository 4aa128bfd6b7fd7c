package geometry

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Points is one side of a [Cloud]. It is immutable once centred, and may be shared.
type Points struct {
	D       int
	X       []float64 // the coordinates minus Centre, point after point
	Centre  []float64
	Weights []float64

	square, logWeight []float64 // |x|² and log₂ of the weight
	typical, largest  float64   // the mean and the maximum of square
	weightNorm        float64   // Euclidean
	nodes             []node    // nil if the points are in no tree order

	subsample lazy[*Points]
	boxes     lazy[*boxes]
	factors   lazy[[]float64]
	centroids lazy[*centroids]
}

// A lazy is a value that is computed on its first use.
type lazy[V any] struct {
	once  sync.Once
	value V
}

func (l *lazy[V]) getValue(compute func() V) V {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// outlierSquare is the squared distance, in mean squared distances, beyond which a point is left
// out of the centre, so that the other points keep their digits: seven standard deviations.
const outlierSquare = 50

// NewPoints returns the distinct points of positive weight, in the order of a k-d tree that does
// not depend on the order given, and on a line in increasing order. The index has the new position
// of each point, or −1. The weights must sum to one.
func NewPoints(points [][]float64, weights []float64) (p *Points, index []int) {
	d, sorted := len(points[0]), sortLexicographically(points, weights)
	x, starts := make([]float64, 0, len(sorted)*d), make([]int32, 0, len(sorted)+1)
	for k, i := range sorted {
		if k == 0 || !slices.Equal(points[i], points[sorted[k-1]]) {
			x, starts = append(x, points[i]...), append(starts, int32(k))
		}
	}
	starts = append(starts, int32(len(sorted)))
	merged := make([]float64, len(starts)-1)
	var copyWeights []float64
	for k := range merged {
		copyWeights = copyWeights[:0]
		for _, i := range sorted[starts[k]:starts[k+1]] {
			copyWeights = append(copyWeights, weights[i])
		}
		merged[k] = floats.SumCompensated(copyWeights)
	}
	nodes, order := buildTree(x, d, slices.Min(merged) == slices.Max(merged))
	p = &Points{D: d, X: x, Weights: make([]float64, len(order)), nodes: nodes}
	index = slices.Repeat([]int{-1}, len(points))
	for position, k := range order {
		copies := sorted[starts[k]:starts[k+1]]
		copy(p.At(position), points[copies[0]])
		p.Weights[position] = merged[k]
		for _, i := range copies {
			index[i] = position
		}
	}
	p.Centre = p.computeMean(func(int) bool { return true })
	p.measureRadii()
	if p.largest > outlierSquare*p.typical {
		p.Centre = p.computeMean(func(i int) bool { return p.square[i] <= outlierSquare*p.typical })
	}
	return p, index
}

// sharedCentreSquare is the squared distance between two centres, relative to the variances, below
// which they are merged: centring apart would gain no speed, and add rounding.
const sharedCentreSquare = 1e-6

// Centre moves two new sets of points to their centres, before any other use. A transport
// between them then differs from the true one by known terms.
func Centre(p, q *Points) {
	if p.ComputeCentreGap(q) < sharedCentreSquare*min(p.typical, q.typical) {
		q.Centre = p.Centre
	}
	p.subtractCentre()
	q.subtractCentre()
}

// CentreProbes returns any points, in their order and with equal weights, centred as p is.
func (p *Points) CentreProbes(points [][]float64) *Points {
	weights := slices.Repeat([]float64{1 / float64(len(points))}, len(points))
	q := &Points{D: p.D, X: slices.Concat(points...), Centre: p.Centre, Weights: weights}
	q.subtractCentre()
	return q
}

// WithCoordinates returns the same points and tree with the given coordinates, and a centre of zero.
func (p *Points) WithCoordinates(points [][]float64) *Points {
	q := &Points{D: p.D, X: slices.Concat(points...), Centre: make([]float64, p.D), Weights: p.Weights, nodes: p.nodes}
	q.subtractCentre()
	return q
}

// SelectSubset returns the listed points with new weights. An increasing list keeps the tree.
func (p *Points) SelectSubset(list []int, weights []float64) *Points {
	q := &Points{D: p.D, X: make([]float64, 0, len(list)*p.D), Weights: weights, Centre: make([]float64, p.D)}
	for _, i := range list {
		q.X = append(q.X, p.At(i)...)
	}
	q.subtractCentre()
	q.Centre = p.Centre
	if p.nodes != nil && len(list) > 0 && slices.IsSorted(list) {
		q.nodes = appendSubsetNodes(nil, p.nodes, 0, list, 0, len(list))
	}
	return q
}

// Len returns the number of points.
func (p *Points) Len() int { return len(p.Weights) }

// At returns the centred coordinates of a point.
func (p *Points) At(i int) []float64 { return p.X[i*p.D : (i+1)*p.D] }

// GetSquaredRadii returns the mean and the greatest squared distance from the centre.
func (p *Points) GetSquaredRadii() (typical, largest float64) { return p.typical, p.largest }

// ComputeCentreGap returns the squared distance between the centres of two sets.
func (p *Points) ComputeCentreGap(q *Points) float64 {
	return ComputeSquaredDistance(p.Centre, q.Centre)
}

// computeMean sums relative to one point, which makes it exact for a single one.
func (p *Points) computeMean(include func(i int) bool) []float64 {
	sum, mass, origin := make([]float64, p.D), 0.0, p.At(p.Len()/2)
	for i, w := range p.Weights {
		if include(i) {
			for k, x := range p.At(i) {
				sum[k] += w * (x - origin[k])
			}
			mass += w
		}
	}
	return floats.AddScaledTo(sum, origin, 1/mass, sum)
}

// measureRadii finds the squared distances from the centre, before that is subtracted.
func (p *Points) measureRadii() {
	p.square, p.typical, p.largest = resizeBuffer(p.square, p.Len()), 0, 0
	for i, w := range p.Weights {
		p.square[i] = ComputeSquaredDistance(p.At(i), p.Centre)
		p.typical += w * p.square[i]
		p.largest = max(p.largest, p.square[i])
	}
}

func (p *Points) subtractCentre() {
	p.measureRadii()
	p.logWeight, p.weightNorm = make([]float64, p.Len()), math.Sqrt(floats.Dot(p.Weights, p.Weights))
	for i, w := range p.Weights {
		for k, c := range p.Centre {
			p.X[i*p.D+k] -= c
		}
		if i > 0 && w == p.Weights[i-1] {
			p.logWeight[i] = p.logWeight[i-1]
		} else {
			p.logWeight[i] = math.Log2(w)
		}
	}
}

// ComputeSquaredDistance returns |x − y|².
func ComputeSquaredDistance(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for k, v := range x {
		sum += (v - y[k]) * (v - y[k])
	}
	return sum
}

// resizeBuffer returns a slice of the given length with undefined content, in buffer if that is large enough.
func resizeBuffer[V any](buffer []V, length int) []V { return slices.Grow(buffer[:0], length)[:length] }

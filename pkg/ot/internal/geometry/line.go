package geometry

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

const (
	// truncationBits is how maxMove below the largest term of a sum the omitted ones are: float64 has 53 bits.
	truncationBits = 56
	// maxLinearBits bounds the exponents of a convolution's two factors, so that their product is a
	// normal number: 2·maxLinearBits + truncationBits < 1022.
	maxLinearBits = 460
	// emptyThreshold separates the exponents of cells without mass from all others.
	emptyThreshold = kernel.LogZero / 2
)

// An axis is the kernel along one axis of a lattice, for one ε.
type axis struct {
	Lattice
	nodeCount, stride int
	isExact           bool      // ε is 0
	rate              float64   // converts a cost to an exponent
	curvature         float64   // the exponent of a move by k cells is −curvature·k²
	maxMove           int       // the longest move, in cells
	exponent          []float64 // of a move by k cells, at k + centre; LogZero beyond maxMove
	taps              []float64 // its exponentials
	centre            int
}

func newAxis(kernels *kernel.Set, l Lattice, k int, eps float64) *axis {
	m := l.Shape[k]
	a := &axis{Lattice: l, nodeCount: m, stride: l.getStride(k), isExact: eps == 0, rate: 1, maxMove: m - 1, centre: m}
	if eps > 0 {
		a.rate = math.Log2E / eps
	}
	if l.Periodic {
		a.maxMove = m / 2
	}
	a.curvature = a.rate / float64(m*m)
	a.exponent = slices.Repeat([]float64{kernel.LogZero}, 2*m+2*kernel.Width)
	for move := -a.maxMove; move <= a.maxMove; move++ {
		a.exponent[a.centre+move] = -a.rate * l.AxisCost(float64(move)/float64(m), eps)
	}
	if l.Periodic && m%2 == 0 && !a.isExact { // the opposite node is reached in both directions
		a.exponent[a.centre-a.maxMove]--
		a.exponent[a.centre+a.maxMove]--
	}
	return a.computeTaps(kernels)
}

func (a *axis) computeTaps(kernels *kernel.Set) *axis {
	a.taps = make([]float64, len(a.exponent))
	kernels.Exp2(a.taps, a.exponent)
	return a
}

// multiplyKernel returns the axis with its kernel multiplied by a getFactor function of the move.
func (a axis) multiplyKernel(kernels *kernel.Set, getFactor func(offset float64) float64) *axis {
	a.exponent = slices.Clone(a.exponent)
	for move := -a.maxMove; move <= a.maxMove; move++ {
		a.exponent[a.centre+move] += math.Log2(getFactor(float64(move) / float64(a.nodeCount)))
	}
	return a.computeTaps(kernels)
}

// isInLinearRange reports whether the whole kernel fits the range of float64.
func (a *axis) isInLinearRange() bool {
	return a.curvature*float64(a.maxMove*a.maxMove) <= maxLinearBits
}

// A window is the moves, from low to high, that contribute to a node's sum.
type window struct{ low, high int32 }

// A line is the scratch space for the cells along one axis. A periodic line is laid out
// with half a period more at each end, so that it can be treated as a non-periodic one.
type line struct {
	kernels               *kernel.Set
	in, out, terms, zeros []float64
	hull                  []int
	envelope              []float64
}

func newLine(kernels *kernel.Set, m int) *line {
	length := 3*m + 2*kernel.Span // the line, its padding at both ends, and the kernels' padding
	newBuffer := func() []float64 { return make([]float64, length) }
	return &line{kernels: kernels, in: newBuffer(), out: newBuffer(), terms: newBuffer(), zeros: newBuffer(), envelope: newBuffer()}
}

// gatherValues loads the line's values, which lie a stride apart, and returns their range.
func (l *line) gatherValues(a *axis, values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	in, stride := l.in[a.maxMove:][:a.nodeCount], a.stride
	for i := range in {
		v := values[i*stride]
		in[i] = v
		if v > high {
			high = v
		}
		if v < low {
			low = v
		}
	}
	return low, high
}

// transformValues replaces the line's values h by log₂ Σ_j 2^(h_j + exponent(j − i)).
func (l *line) transformValues(a *axis, values []float64, windows []window) {
	low, high := l.gatherValues(a, values)
	if high < emptyThreshold {
		return
	}
	// A node's own term is at most high − low below any other's, which bounds the moves that contribute.
	exponentRange, offset := high-low+truncationBits, 0.0
	if windows == nil && !a.isExact && (a.isInLinearRange() || exponentRange <= maxLinearBits) {
		l.convolveExponentials(a, low, high, int(min(math.Sqrt(exponentRange/a.curvature)+1, float64(a.maxMove))))
		offset = high
	} else {
		l.sumWindows(a, windows)
	}
	stride := a.stride
	for i, v := range l.out[:a.nodeCount] {
		values[i*stride] = v + offset
	}
}

// padLine extends the line by cellCount cells at both ends.
func (l *line) padLine(a *axis, cellCount int, emptyValue float64) {
	before, after := l.in[a.maxMove-cellCount:a.maxMove], l.in[a.maxMove+a.nodeCount:][:cellCount]
	if a.Periodic {
		copy(before, l.in[a.maxMove+a.nodeCount-cellCount:])
		copy(after, l.in[a.maxMove:])
		return
	}
	for k := range before {
		before[k], after[k] = emptyValue, emptyValue
	}
}

// convolveExponentials sets out to the transform minus high, with one multiplication for each term.
// The values are in [low, high], and moves of more than moveLimit cells are omitted.
func (l *line) convolveExponentials(a *axis, low, high float64, moveLimit int) {
	const minExponent = -maxLinearBits - truncationBits
	in, shift := l.in[a.maxMove:][:roundUp(a.nodeCount, kernel.Width)], -high
	if low-high < minExponent {
		for i, v := range in {
			if v-high > minExponent {
				in[i] = v - high
			} else {
				in[i] = minExponent
			}
		}
		shift = 0
	}
	for i := a.nodeCount; i < len(in); i++ {
		in[i] = kernel.LogZero
	}
	l.kernels.ExpSum(in, in, l.zeros, shift)
	l.padLine(a, moveLimit, 0)
	l.kernels.Convolve(l.out[:roundUp(a.nodeCount, kernel.Span)], l.in[a.maxMove-moveLimit:], a.taps[a.centre-moveLimit:a.centre+moveLimit+1])
	l.kernels.Log2(l.out[:a.nodeCount], l.out[:a.nodeCount])
}

// sumWindows sums, for each node, only the terms near its largest. The terms h_j − c·(j − i)² lie
// under an envelope that is concave in j, so those that contribute form a window, which moves
// forward as i does.
func (l *line) sumWindows(a *axis, windows []window) {
	l.padLine(a, a.maxMove, kernel.LogZero)
	h, c := l.in[:a.nodeCount+2*a.maxMove], a.curvature
	for k := range kernel.Width {
		l.in[len(h)+k] = kernel.LogZero
	}
	l.computeEnvelope(h, c)
	getTerm := func(values []float64, j, i int) float64 { return values[j] - c*float64((j-i)*(j-i)) }
	first, last := l.hull[0], l.hull[len(l.hull)-1]
	hullIndex, low, high := 0, first, first
	for node := range a.nodeCount {
		i := node + a.maxMove
		for hullIndex+1 < len(l.hull) && (l.hull[hullIndex] < i-a.maxMove || getTerm(h, l.hull[hullIndex+1], i) >= getTerm(h, l.hull[hullIndex], i)) {
			hullIndex++
		}
		best := l.hull[hullIndex]
		largest := getTerm(h, best, i)
		from, to := best, best
		l.out[node] = largest
		if !a.isExact {
			for low < best && getTerm(l.envelope, low, i) < largest-truncationBits {
				low++
			}
			for high = max(high, best); high < last && getTerm(l.envelope, high+1, i) >= largest-truncationBits; {
				high++
			}
			from, to = min(max(low, i-a.maxMove), best), min(high, i+a.maxMove)
			l.out[node] = l.kernels.ExpSum(l.terms[:roundUp(max(to-from, 0)+1, kernel.Width)], l.in[from:], a.exponent[a.centre+from-i:], -largest)
			l.out[a.nodeCount+node] = largest
		}
		if windows != nil {
			windows[node*a.stride] = window{int32(from - i), int32(max(to, from) - i)}
		}
	}
	if !a.isExact {
		l.kernels.Log2(l.out[:a.nodeCount], l.out[:a.nodeCount])
		for node, largest := range l.out[a.nodeCount : 2*a.nodeCount] {
			l.out[node] += largest
		}
	}
}

// computeEnvelope finds the least function above h whose difference from c·j² is concave, and the
// nodes at which the two are equal.
func (l *line) computeEnvelope(h []float64, c float64) {
	getSlope := func(j, k int) float64 { return (h[k]-h[j])/float64(k-j) - c*float64(j+k) }
	l.hull = l.hull[:0]
	for k, v := range h {
		if v < emptyThreshold {
			continue
		}
		for n := len(l.hull); n > 1 && getSlope(l.hull[n-2], l.hull[n-1]) < getSlope(l.hull[n-1], k); n-- {
			l.hull = l.hull[:n-1]
		}
		l.hull = append(l.hull, k)
	}
	for n, k := range l.hull {
		l.envelope[k] = h[k]
		if n == 0 {
			continue
		}
		for from, j := l.hull[n-1], l.hull[n-1]+1; j < k; j++ {
			l.envelope[j] = h[from] + (h[k]-h[from])*float64(j-from)/float64(k-from) - c*float64((j-from)*(k-j))
		}
	}
}

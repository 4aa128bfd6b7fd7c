// Package kernel holds the inner loops of the solvers. Each exists in plain Go
// (generic.go) and as AVX2, AVX-512 and NEON assembly written by ./gen. Bounds
// are checked here, outside the assembly. All exponentials are to base 2.
package kernel

//go:generate go -C gen run .

// Float is the precision in which a tile is computed.
type Float interface{ float32 | float64 }

// Set is one implementation of every kernel.
type Set struct {
	Name string
	// PairCost is the approximate time of a float32 pair in Tiler.Exp, relative to AVX-512.
	PairCost float64
	Single   Tiler[float32]
	Double   Tiler[float64]

	exp2, log2 func(dst, src []float64)
	expSum     func(dst, a, b []float64, shift float64) float64
	convolve   func(dst, src, taps []float64)
}

// genericPairCost is Set.PairCost for plain Go, from BenchmarkExp.
const genericPairCost = 25

// Sets lists what this CPU can run, fastest first. The last is plain Go.
var Sets = append(listAssemblySets(), &Set{
	Name:     "go",
	PairCost: genericPairCost,
	Single:   newGenericTiler(sumExp2Single),
	Double:   newGenericTiler(sumExp2),
	exp2:     computeExp2, log2: computeLog2, expSum: computeExpSum, convolve: computeConvolution,
})

const (
	// Width is the multiple that the lengths given to ExpSum must be.
	Width = 8
	// Span is the multiple that the output length of Convolve must be.
	Span = 32
)

// Exp2 sets dst[i] = 2^src[i], with exponents below -MaxExponent64 raised to it.
// The exponents must be at most MaxExponent64.
func (s *Set) Exp2(dst, src []float64) { applyToVectors(s.exp2, dst, src) }

// Log2 sets dst[i] = log₂ src[i] for positive normal numbers. Zero gives a
// value below -MaxExponent64.
func (s *Set) Log2(dst, src []float64) { applyToVectors(s.log2, dst, src) }

// applyToVectors applies f to whole vectors, so that an element's result does not
// depend on its index.
func applyToVectors(f func(dst, src []float64), dst, src []float64) {
	bodyLength := len(src) / Width * Width
	f(dst[:bodyLength], src[:bodyLength])
	if bodyLength < len(src) {
		var tail [Width]float64
		copy(tail[:], src[bodyLength:])
		f(tail[:], tail[:])
		copy(dst[bodyLength:len(src)], tail[:])
	}
}

// ExpSum sets dst[i] = 2^(a[i] + b[i] + shift), bounded as in Exp2, and returns their sum.
func (s *Set) ExpSum(dst, a, b []float64, shift float64) float64 {
	n := len(dst) / Width * Width
	return s.expSum(dst[:n], a[:n], b[:n], shift)
}

// Convolve sets dst[i] = Σ_t taps[t]·src[i+t]. There must be at least one tap.
func (s *Set) Convolve(dst, src, taps []float64) {
	n := len(dst) / Span * Span
	_ = taps[0]
	s.convolve(dst[:n], src[:n+len(taps)-1], taps)
}

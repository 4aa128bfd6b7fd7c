package kernel

import "unsafe"

// A tile is Rows points of one cloud against a range of points of the other,
// which are stored in panels of Panel points.
const (
	Rows  = 4
	Panel = 64
)

// Exponentials are clamped from below at 2^-MaxExponent32 or 2^-MaxExponent64, which keeps
// slow subnormal numbers out of the sums. An exponent above the limit gives
// at least 2^limit, or +Inf.
const (
	MaxExponent32 = 80
	MaxExponent64 = 900
)

// LogZero is a finite exponent that stands for a weight of zero.
const LogZero = -1e37

// Form is how the score of a pair of points is computed.
type Form int

const (
	// Product scores a pair with Σ_k x_k·y_k.
	Product Form = iota
	// Distance scores a pair with Scale·Σ_k (x_k − y_k)². It is slower, and stays
	// accurate when two points are close to each other and far from the origin.
	Distance
)

// Tile is the arguments of a tile kernel. The exponent of row r and column j is
// score(r, j) + Column[j] + Shift[r].
type Tile[T Float] struct {
	Form   Form
	D      int
	X      []T // [D][Rows]
	Y      []T // [panels][D][Panel]
	Column []T // [panels][Panel]; its length sets the number of panels
	Buffer []T // [panels][Rows][Panel]
	Sums   []T // [panels][Panel]
	Shift  [Rows]T
	Weight [Rows]T
	Scale  T

	laneStorage [(Rows + 1) * maxLaneCount]T // see getLanes
}

// getLanes returns each row's partial sums or maxima, aligned to a cache line: the kernels load and
// store them for every chunk of columns.
func (t *Tile[T]) getLanes() *[Rows][maxLaneCount]T {
	const cacheLineSize = 64
	start := unsafe.Pointer(&t.laneStorage)
	return (*[Rows][maxLaneCount]T)(unsafe.Add(start, -uintptr(start)%cacheLineSize))
}

type tileFunc[T Float] func(x, y, column, buffer, sums []T, d int, scale T, shift, weight *[Rows]T, lanes *[Rows][maxLaneCount]T)

// Tiler is the tile kernels of one precision.
type Tiler[T Float] struct {
	exp, scores [2]tileFunc[T] // by Form
	above       func(masks []uint64, buffer, noise []T, offsets *[Rows]int, levels *[Rows]T)
	flush       func(buffer, sums []T, weight *[Rows]T)
	// project sums in lanes the products of each row with the first of count interleaved vectors.
	project   func(buffer, vectors []T, count int, lanes *[Rows][maxLaneCount]T)
	laneCount int
}

const (
	maxLaneCount = 16 // of float32 in AVX-512
	// maxExpPanels is the most panels that Exp sums in the tile's own precision.
	maxExpPanels = 64
	// maxProjectPanels is the same for Project. Their buffer, 16 or 32 kB, stays in the L1 cache for all vectors.
	maxProjectPanels = 16
)

func (t *Tile[T]) callKernel(f tileFunc[T], from, to int) {
	f(t.X[:t.D*Rows], t.Y[from*t.D*Panel:to*t.D*Panel], t.Column[from*Panel:to*Panel],
		t.Buffer[from*Rows*Panel:to*Rows*Panel], t.Sums[from*Panel:to*Panel], t.D, t.Scale, &t.Shift, &t.Weight, t.getLanes())
}

// A Range is the panels From, ..., To−1 of a tile's columns.
type Range struct{ From, To int }

// GetRange returns the range of all panels.
func (t *Tile[T]) GetRange() Range { return Range{0, len(t.Column) / Panel} }

// Exp flushes the range, then replaces its buffer with the tile's exponentials, and returns each
// row's sum. A row's weight is known only once its sum is, so each call accumulates the rows of
// the previous one: the buffer then passes through the cache once.
func (k *Tiler[T]) Exp(t *Tile[T], panels Range) (sums [Rows]float64) {
	for from := panels.From; from < panels.To; from += maxExpPanels {
		t.callKernel(k.exp[t.Form], from, min(from+maxExpPanels, panels.To))
		k.addLanes(t, &sums)
	}
	return sums
}

// addLanes adds each row's partial sums to sums.
func (k *Tiler[T]) addLanes(t *Tile[T], sums *[Rows]float64) {
	lanes := t.getLanes()
	s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
	for l := range lanes[0][:k.laneCount] {
		s0, s1 = s0+float64(lanes[0][l]), s1+float64(lanes[1][l])
		s2, s3 = s2+float64(lanes[2][l]), s3+float64(lanes[3][l])
	}
	sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
}

// Flush adds Σ_r Weight[r]·Buffer[r][j] to Sums[j] over the range.
func (k *Tiler[T]) Flush(t *Tile[T], panels Range) {
	k.flush(t.Buffer[panels.From*Rows*Panel:panels.To*Rows*Panel], t.Sums[panels.From*Panel:panels.To*Panel], &t.Weight)
}

// Project sets out[v·Rows+r] to the inner product, over the range, of the buffer's row r with
// vector v of count. The vectors are laid out as Y is: [panels][count][Panel].
func (k *Tiler[T]) Project(t *Tile[T], panels Range, vectors []T, count int, out []float64) {
	clear(out[:count*Rows])
	for from := panels.From; from < panels.To; from += maxProjectPanels {
		to := min(from+maxProjectPanels, panels.To)
		for v := range count {
			k.project(t.Buffer[from*Rows*Panel:to*Rows*Panel], vectors[(from*count+v)*Panel:to*count*Panel], count, t.getLanes())
			k.addLanes(t, (*[Rows]float64)(out[v*Rows:]))
		}
	}
}

// Scores fills the range of the buffer with the tile's exponents and returns each row's largest.
func (k *Tiler[T]) Scores(t *Tile[T], panels Range) (largest [Rows]T) {
	t.callKernel(k.scores[t.Form], panels.From, panels.To)
	lanes := t.getLanes()
	for r := range largest {
		largest[r] = lanes[r][0]
		for _, v := range lanes[r][1:k.laneCount] {
			if v > largest[r] {
				largest[r] = v
			}
		}
	}
	return largest
}

// Above marks the entries of a tile's buffer with Buffer[r][j] > levels[r]·noise[offsets[r]+j]:
// bit j%Panel of masks[j/Panel*Rows+r].
func (k *Tiler[T]) Above(masks []uint64, buffer, noise []T, offsets *[Rows]int, levels *[Rows]T) {
	panels := len(masks) / Rows
	for _, offset := range offsets {
		_ = noise[offset : offset+panels*Panel]
	}
	k.above(masks[:panels*Rows], buffer[:panels*Rows*Panel], noise, offsets, levels)
}

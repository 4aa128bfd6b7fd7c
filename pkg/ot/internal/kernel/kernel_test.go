package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func drawUniform[T Float](rng *rand.Rand, n int, radius float64) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = T(radius * (2*rng.Float64() - 1))
	}
	return s
}

func drawTile[T Float](form Form, d, panels int) *Tile[T] {
	rng := rand.New(rand.NewPCG(uint64(d), uint64(panels)))
	return &Tile[T]{
		Form: form, D: d, Scale: -0.75,
		X: drawUniform[T](rng, d*Rows, 1), Y: drawUniform[T](rng, panels*d*Panel, 1),
		Column: drawUniform[T](rng, panels*Panel, 5), Buffer: drawUniform[T](rng, panels*Rows*Panel, 1),
		Sums:  drawUniform[T](rng, panels*Panel, 1),
		Shift: [Rows]T(drawUniform[T](rng, Rows, 5)), Weight: [Rows]T(drawUniform[T](rng, Rows, 1)),
	}
}

// assertClose compares relative to each value, or to floor if that is larger.
func assertClose[T Float](t *testing.T, name string, actual, expected []T, tolerance, floor float64) {
	t.Helper()
	for i := range expected {
		if a, e := float64(actual[i]), float64(expected[i]); !(math.Abs(a-e) <= tolerance*max(math.Abs(e), floor)) {
			t.Fatalf("%s[%d] = %v, expected %v", name, i, a, e)
		}
	}
}

func runForEachSet(t *testing.T, f func(*testing.T, *Set)) {
	for _, set := range Sets {
		t.Run(set.Name, func(t *testing.T) { f(t, set) })
	}
}

func TestTilesMatchGenericKernelAndDefinition(t *testing.T) {
	generic := Sets[len(Sets)-1]
	runForEachSet(t, func(t *testing.T, set *Set) {
		for _, form := range []Form{Product, Distance} {
			for _, shape := range [][2]int{{0, 1}, {1, 1}, {5, 3}, {17, maxExpPanels + 2}} {
				checkTile(t, &set.Single, &generic.Single, form, shape[0], shape[1], 1e-5)
				checkTile(t, &set.Double, &generic.Double, form, shape[0], shape[1], 2e-14)
			}
		}
	})
}

func checkTile[T Float](t *testing.T, k, generic *Tiler[T], form Form, d, panels int, tolerance float64) {
	actual, expected := drawTile[T](form, d, panels), drawTile[T](form, d, panels)
	sums, expectedSums := k.Exp(actual, actual.GetRange()), generic.Exp(expected, expected.GetRange())
	assertClose(t, "row sums", sums[:], expectedSums[:], tolerance, 0)
	assertClose(t, "exponentials", actual.Buffer, expected.Buffer, tolerance, 0)
	assertClose(t, "column sums", actual.Sums, expected.Sums, tolerance, 1)

	exponentials := slices.Clone(actual.Buffer)
	largest, expectedLargest := k.Scores(actual, actual.GetRange()), generic.Scores(expected, expected.GetRange())
	assertClose(t, "maxima", largest[:], expectedLargest[:], tolerance, 1)
	for index := range expected.Buffer {
		p, r, j := index/(Rows*Panel), index/Panel%Rows, index%Panel
		score := float64(actual.Column[p*Panel+j]) + float64(actual.Shift[r])
		for axis := range d {
			x, y := float64(actual.X[axis*Rows+r]), float64(actual.Y[(p*d+axis)*Panel+j])
			score += []float64{x * y, float64(actual.Scale) * (x - y) * (x - y)}[form]
		}
		assertClose(t, "exponent", actual.Buffer[index:index+1], []T{T(score)}, tolerance, 1)
		assertClose(t, "exponential", exponentials[index:index+1], []T{T(math.Exp2(score))}, tolerance, 0)
	}

	noise := drawUniform[T](rand.New(rand.NewPCG(1, 2)), panels*Panel+9, 1)
	offsets, levels := [Rows]int{0, 9, 3, 4}, [Rows]T{1, -2, 0, 7}
	masks := make([]uint64, panels*Rows)
	k.Above(masks, actual.Buffer, noise, &offsets, &levels)
	for index, v := range actual.Buffer {
		p, r, j := index/(Rows*Panel), index/Panel%Rows, index%Panel
		if marked := masks[p*Rows+r]>>j&1 == 1; marked != (v > levels[r]*noise[offsets[r]+p*Panel+j]) {
			t.Fatalf("entry %d has mask bit %t, expected the opposite", index, marked)
		}
	}
}

func TestFlushAndProjectMatchDefinition(t *testing.T) {
	runForEachSet(t, func(t *testing.T, set *Set) {
		for _, panels := range []Range{{0, 0}, {0, 1}, {2, 5}, {1, 2*maxProjectPanels + 3}} {
			for _, count := range []int{1, 2, 7} {
				checkFlushAndProject(t, &set.Single, panels, count, 1e-5)
				checkFlushAndProject(t, &set.Double, panels, count, 2e-14)
			}
		}
	})
}

func checkFlushAndProject[T Float](t *testing.T, k *Tiler[T], panels Range, count int, tolerance float64) {
	tile := drawTile[T](Product, count, panels.To+1)
	expectedSums, expectedProducts := slices.Clone(tile.Sums), make([]float64, count*Rows)
	for index := panels.From * Rows * Panel; index < panels.To*Rows*Panel; index++ {
		p, r, j := index/(Rows*Panel), index/Panel%Rows, index%Panel
		expectedSums[p*Panel+j] += tile.Weight[r] * tile.Buffer[index]
		for v := range count {
			expectedProducts[v*Rows+r] += float64(tile.Buffer[index]) * float64(tile.Y[(p*count+v)*Panel+j])
		}
	}
	k.Flush(tile, panels)
	assertClose(t, "column sums", tile.Sums, expectedSums, tolerance, 1)
	products := slices.Repeat([]float64{math.NaN()}, count*Rows)
	k.Project(tile, panels, tile.Y, count, products)
	assertClose(t, "products", products, expectedProducts, tolerance, float64(panels.To))
}

func TestExponentsOutOfRangeAreClamped(t *testing.T) {
	runForEachSet(t, func(t *testing.T, set *Set) {
		checkClamp(t, &set.Single, MaxExponent32)
		checkClamp(t, &set.Double, MaxExponent64)
	})
}

func checkClamp[T Float](t *testing.T, k *Tiler[T], maxExponent float64) {
	tile := drawTile[T](Product, 2, 1)
	tile.Column[0], tile.Column[1] = LogZero, 1e9
	k.Exp(tile, tile.GetRange())
	if low, high := float64(tile.Buffer[0]), float64(tile.Buffer[1]); low != math.Exp2(-maxExponent) || !(high >= math.Exp2(maxExponent)) {
		t.Errorf("exponentials are %g and %g, expected 2^-%g and at least 2^%[3]g", low, high, maxExponent)
	}
}

func TestSliceKernelsMatchPackageMath(t *testing.T) {
	runForEachSet(t, func(t *testing.T, set *Set) {
		rng := rand.New(rand.NewPCG(3, 4))
		a, b := append(drawUniform[float64](rng, 500, 400), drawUniform[float64](rng, 503, 1)...), drawUniform[float64](rng, 1003, 3)
		actual, expected := make([]float64, len(a)), make([]float64, len(a))
		for i, v := range a {
			expected[i] = math.Exp2(v)
		}
		set.Exp2(actual, a)
		assertClose(t, "exp2", actual, expected, 1e-15, 0)
		set.Log2(actual, expected)
		assertClose(t, "log2", actual, a, 1e-15, 1)
		if set.Log2(actual, []float64{0}); !(actual[0] < -MaxExponent64 && actual[0] > LogZero) {
			t.Errorf("log2 0 = %g", actual[0])
		}

		total := 0.0
		for i := range 1000 {
			expected[i] = math.Exp2(a[i] + b[i] + 0.25)
			total += expected[i]
		}
		assertClose(t, "sum", []float64{set.ExpSum(actual[:1000], a, b, 0.25)}, []float64{total}, 1e-14, 0)
		assertClose(t, "terms", actual, expected[:1000], 1e-15, 0)

		clear(expected)
		for i := range 3 * Span {
			for k, tap := range b[:13] {
				expected[i] += tap * b[i+k]
			}
		}
		set.Convolve(actual[:3*Span], b, b[:13])
		assertClose(t, "convolution", actual, expected[:3*Span], 1e-14, 10)
	})
}

package kernel

import "math"

// The plain Go kernels. They run wherever there is no assembly, so they are
// written for speed too.

func newGenericTiler[T Float](sumExp2 func([]T) float64) Tiler[T] {
	return Tiler[T]{
		exp:       [2]tileFunc[T]{newExpKernel(computeProducts[T], sumExp2), newExpKernel(computeDistances[T], sumExp2)},
		scores:    [2]tileFunc[T]{newScoresKernel(computeProducts[T]), newScoresKernel(computeDistances[T])},
		above:     markAbove[T],
		flush:     flushBuffer[T],
		project:   projectBuffer[T],
		laneCount: 1,
	}
}

// panelFunc writes the exponents of one panel.
type panelFunc[T Float] func(out *[Rows * Panel]T, x, y []T, column *[Panel]T, scale T, shift *[Rows]T)

func computeProducts[T Float](out *[Rows * Panel]T, x, y []T, column *[Panel]T, _ T, shift *[Rows]T) {
	for j := 0; j < Panel-1; j += 2 {
		c, e := column[j], column[j+1]
		c0, c1, c2, c3 := c+shift[0], c+shift[1], c+shift[2], c+shift[3]
		e0, e1, e2, e3 := e+shift[0], e+shift[1], e+shift[2], e+shift[3]
		for xs, index := x, j; len(xs) >= Rows; xs, index = xs[Rows:], index+Panel {
			v, u := y[index+1], y[index]
			c0, e0 = c0+xs[0]*u, e0+xs[0]*v
			c1, e1 = c1+xs[1]*u, e1+xs[1]*v
			c2, e2 = c2+xs[2]*u, e2+xs[2]*v
			c3, e3 = c3+xs[3]*u, e3+xs[3]*v
		}
		out[j], out[Panel+j], out[2*Panel+j], out[3*Panel+j] = c0, c1, c2, c3
		out[j+1], out[Panel+j+1], out[2*Panel+j+1], out[3*Panel+j+1] = e0, e1, e2, e3
	}
}

func computeDistances[T Float](out *[Rows * Panel]T, x, y []T, column *[Panel]T, scale T, shift *[Rows]T) {
	for r := range Rows {
		for j := range Panel {
			var sum T
			for k := range len(x) / Rows {
				difference := x[k*Rows+r] - y[k*Panel+j]
				sum += difference * difference
			}
			out[r*Panel+j] = scale*sum + column[j] + shift[r]
		}
	}
}

func newExpKernel[T Float](computePanel panelFunc[T], sumExp2 func([]T) float64) tileFunc[T] {
	return func(x, y, column, buffer, sums []T, d int, scale T, shift, weight *[Rows]T, lanes *[Rows][maxLaneCount]T) {
		var total [Rows]float64
		for p := range len(column) / Panel {
			out := (*[Rows * Panel]T)(buffer[p*Rows*Panel:])
			flushBuffer(out[:], sums[p*Panel:][:Panel], weight)
			computePanel(out, x, y[p*d*Panel:], (*[Panel]T)(column[p*Panel:]), scale, shift)
			for r := range total {
				total[r] += sumExp2(out[r*Panel:][:Panel])
			}
		}
		for r, v := range total {
			lanes[r][0] = T(v)
		}
	}
}

func flushBuffer[T Float](buffer, sums []T, weight *[Rows]T) {
	w0, w1, w2, w3 := weight[0], weight[1], weight[2], weight[3]
	for p := range len(sums) / Panel {
		rows, sum := (*[Rows * Panel]T)(buffer[p*Rows*Panel:]), (*[Panel]T)(sums[p*Panel:])
		for j := range sum {
			sum[j] += w0*rows[j] + w1*rows[Panel+j] + (w2*rows[2*Panel+j] + w3*rows[3*Panel+j])
		}
	}
}

func projectBuffer[T Float](buffer, vectors []T, count int, lanes *[Rows][maxLaneCount]T) {
	var total [Rows]float64
	for p := range len(buffer) / (Rows * Panel) {
		rows := (*[Rows * Panel]T)(buffer[p*Rows*Panel:])
		var s0, s1, s2, s3 T
		for j, y := range (*[Panel]T)(vectors[p*count*Panel:]) {
			s0, s1, s2, s3 = s0+y*rows[j], s1+y*rows[Panel+j], s2+y*rows[2*Panel+j], s3+y*rows[3*Panel+j]
		}
		for r, sum := range [Rows]T{s0, s1, s2, s3} {
			total[r] += float64(sum)
		}
	}
	for r, sum := range total {
		lanes[r][0] = T(sum)
	}
}

func newScoresKernel[T Float](computePanel panelFunc[T]) tileFunc[T] {
	return func(x, y, column, buffer, _ []T, d int, scale T, shift, _ *[Rows]T, lanes *[Rows][maxLaneCount]T) {
		for r := range Rows {
			lanes[r][0] = T(math.Inf(-1))
		}
		for p := range len(column) / Panel {
			out := (*[Rows * Panel]T)(buffer[p*Rows*Panel:])
			computePanel(out, x, y[p*d*Panel:], (*[Panel]T)(column[p*Panel:]), scale, shift)
			for k, v := range out {
				if largest := &lanes[k/Panel][0]; v > *largest {
					*largest = v
				}
			}
		}
	}
}

func markAbove[T Float](masks []uint64, buffer, noise []T, offsets *[Rows]int, levels *[Rows]T) {
	for k := range masks {
		r := k % Rows
		values, u := (*[Panel]T)(buffer[k*Panel:]), (*[Panel]T)(noise[offsets[r]+k/Rows*Panel:])
		masks[k] = 0
		for j := range values {
			if values[j] > levels[r]*u[j] {
				masks[k] |= 1 << j
			}
		}
	}
}

// 2^t is 2^(k/stepCount), from a table, times a cubic in the remainder.
const (
	stepBits  = 11
	stepCount = 1 << stepBits
)

// powers[k] is the bits of 2^(k/stepCount), minus k<<(52−stepBits).
var powers = func() (table [stepCount]uint64) {
	for k := range table {
		table[k] = math.Float64bits(math.Exp2(float64(k)/stepCount)) - uint64(k)<<(52-stepBits)
	}
	return table
}()

// sumExp2 replaces each exponent with its exponential and returns their sum.
func sumExp2(values []float64) (sum float64) {
	const (
		round = 1.5 * (1 << (52 - stepBits)) // adding it leaves round(t·stepCount) in the low bits
		ln2   = math.Ln2
	)
	for i, t := range values {
		if t < -MaxExponent64 {
			t = -MaxExponent64
		} else if t > MaxExponent64 {
			t = MaxExponent64
		}
		z := t + round
		k, r := math.Float64bits(z), t-(z-round)
		e := math.Float64frombits(powers[k%stepCount]+k<<(52-stepBits)) * (1 + r*(ln2+r*(ln2*ln2/2+r*(ln2*ln2*ln2/6))))
		values[i] = e
		sum += e
	}
	return sum
}

// singlePowers is powers for float32, where linear interpolation suffices.
var singlePowers = func() (table [stepCount]uint32) {
	for k := range table {
		table[k] = math.Float32bits(float32(math.Exp2(float64(k)/stepCount))) - uint32(k)<<(23-stepBits)
	}
	return table
}()

func sumExp2Single(values []float32) float64 {
	const round = 1.5 * (1 << (23 - stepBits))
	var sum float32
	for i, t := range values {
		// Clamping the bits takes no branch: unsigned for negative numbers, signed for positive ones.
		t = math.Float32frombits(uint32(min(int32(min(math.Float32bits(t), math.Float32bits(-MaxExponent32))), int32(math.Float32bits(MaxExponent32)))))
		z := t + round
		k := math.Float32bits(z)
		step := math.Float32frombits(singlePowers[k%stepCount] + k<<(23-stepBits))
		e := step + step*math.Ln2*(t-(z-round))
		values[i] = e
		sum += e
	}
	return float64(sum)
}

func computeExp2(dst, src []float64) {
	copy(dst, src)
	sumExp2(dst)
}

func computeLog2(dst, src []float64) {
	for i, v := range src {
		dst[i] = math.Log(v+0x1p-1022) * math.Log2E
	}
}

func computeExpSum(dst, a, b []float64, shift float64) float64 {
	for i := range dst {
		dst[i] = a[i] + b[i] + shift
	}
	return sumExp2(dst)
}

func computeConvolution(dst, src, taps []float64) {
	for i := 0; i < len(dst); i += 4 {
		var s0, s1, s2, s3 float64
		v0, v1, v2 := src[i], src[i+1], src[i+2]
		for t, v3 := range src[i+3:][:len(taps)] {
			k := taps[t]
			s0, s1, s2, s3 = s0+k*v0, s1+k*v1, s2+k*v2, s3+k*v3
			v0, v1, v2 = v1, v2, v3
		}
		dst[i], dst[i+1], dst[i+2], dst[i+3] = s0, s1, s2, s3
	}
}

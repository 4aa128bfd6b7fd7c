package main

import "math"

// emitElementwise stores in dst the result of compute for each vector of the named slices.
func (g *generator) emitElementwise(compute func(sources []address) vector, names ...string) {
	dst, sources := g.loadSlice("dst"), make([]address, len(names))
	for i, name := range names {
		sources[i] = g.loadSlice(name)
	}
	g.emitLoop(g.loadSliceLength("dst"), g.countLanes(), func() {
		g.emit(opMove, compute(sources), dst)
		for _, a := range append(sources, dst) {
			g.advanceAddress(a, g.vectorSize)
		}
	})
}

func (g *generator) generateExp2() {
	g.beginKernel("exp2", "(dst, src []T)")
	exp := g.newExponential()
	g.emitElementwise(func(src []address) vector { return exp.emitExp2(g.compute(opMove, src[0])) }, "src")
	g.endFunction()
}

// generateLog2 writes x as 2^k·m with m in [√½, √2), and sums the series of
// log m = 2·atanh((m − 1)/(m + 1)).
func (g *generator) generateLog2() {
	const (
		termCount                  = 10 // the next term is below 10⁻¹⁶
		mantissaBits, exponentBias = 52, 1023
	)
	g.beginKernel("log2", "(dst, src []T)")
	one, minMantissa := g.newConstant(1), g.newConstant(math.Sqrt2/2)
	g.emitElementwise(func(src []address) vector {
		bits := g.compute(opAddBits, one-minMantissa, g.compute(opMove, src[0]))
		k := g.compute(opAddBits, g.newConstant(1<<mantissaBits), g.compute(opShiftRight, immediate(mantissaBits), bits))
		g.emit(opSubtract, g.newConstant(1<<mantissaBits+exponentBias), k, k)
		m := g.compute(opAddBits, minMantissa, g.compute(opAnd, constant(1<<mantissaBits-1), bits))
		s := g.compute(opDivide, g.compute(opAdd, one, m), g.compute(opSubtract, one, m))
		square := g.compute(opMultiply, s, s)
		sum := g.compute(opMove, g.newConstant(2*math.Log2E/(2*termCount-1)))
		for power := 2*termCount - 3; power > 0; power -= 2 {
			sum = g.emitHornerStep(g.newConstant(2*math.Log2E/float64(power)), square, sum)
		}
		g.emit(opAccumulate, s, sum, k)
		return k
	}, "src")
	g.endFunction()
}

func (g *generator) generateExpSum() {
	g.beginKernel("expSum", "(dst, a, b []T, shift T) T")
	exp, shift, sum := g.newExponential(), g.broadcastParameter("shift"), g.newZero()
	g.emitElementwise(func(src []address) vector {
		exponent := g.compute(opAdd, shift, g.compute(opAdd, src[1], g.compute(opMove, src[0])))
		term := exp.emitExp2(exponent)
		g.emit(opAdd, term, sum, sum)
		return term
	}, "a", "b")
	g.endFunctionWithSum(sum)
}

func (g *generator) generateConvolve() {
	g.beginKernel("convolve", "(dst, src, taps []T)")
	dst, src := g.loadSlice("dst"), g.loadSlice("src")
	g.emitLoop(g.loadSliceLength("dst"), spanLength, func() {
		sums := make([]vector, spanLength/g.countLanes())
		for k := range sums {
			sums[k] = g.newZero()
		}
		taps, window := g.loadSlice("taps"), g.copyAddress(src)
		g.emitLoop(g.loadSliceLength("taps"), 1, func() {
			tap := g.compute(opBroadcast, taps)
			for k, sum := range sums {
				g.emit(opAccumulate, window.addOffset(k*g.vectorSize), tap, sum)
			}
			g.advanceAddress(taps, g.floatSize)
			g.advanceAddress(window, g.floatSize)
		})
		for k, sum := range sums {
			g.emit(opMove, sum, dst.addOffset(k*g.vectorSize))
		}
		g.advanceAddress(dst, spanLength*g.floatSize)
		g.advanceAddress(src, spanLength*g.floatSize)
	})
	g.endFunction()
}

package main

import (
	"maps"
	"math"
	"slices"
)

// computeExp2Coefficients returns a polynomial for 2^r on [−½, ½] that is exactly 1 at 0:
// the Taylor series of (2^r − 1)/r, shortened term by term with Chebyshev polynomials.
// The relative error of degree 5 is 2·10⁻⁷ and that of degree 11 is 10⁻¹⁶.
func computeExp2Coefficients(degree int) []float64 {
	const termCount = 20
	var series [termCount]float64
	series[0] = math.Ln2
	for k := 1; k < termCount; k++ {
		series[k] = series[k-1] * math.Ln2 / float64(k+1)
	}
	// chebyshev[k] holds the coefficients of T_k(2r).
	chebyshev := [termCount][termCount]float64{{1}, {0, 2}}
	for k := 2; k < termCount; k++ {
		chebyshev[k][0] = -chebyshev[k-2][0]
		for p := 1; p <= k; p++ {
			chebyshev[k][p] = 4*chebyshev[k-1][p-1] - chebyshev[k-2][p]
		}
	}
	for k := termCount - 1; k >= degree; k-- {
		multiple := series[k] / chebyshev[k][k]
		for p := range k {
			series[p] -= float64(multiple * chebyshev[k][p]) // the conversion forbids a fused result
		}
	}
	return append([]float64{1}, series[:degree]...)
}

// An exponential emits 2^t as 2^n·2^r, where n is the integer nearest to t.
type exponential struct {
	*generator
	mantissaBits             int
	minExponent, maxExponent value
	rounder                  value // adding it leaves n in the low bits
	coefficients             []value
}

// newExponential loads as many constants as the target keeps in registers.
func (g *generator) newExponential() *exponential {
	limit, degree, mantissaBits := float64(maxExponent64), 11, 52
	if g.floatSize == 4 {
		limit, degree, mantissaBits = maxExponent32, 5, 23
	}
	registerCount := g.expRegisters
	load := func(x float64) value {
		if registerCount == 0 {
			return g.newConstant(x)
		}
		registerCount--
		return g.compute(opMove, g.newConstant(x))
	}
	e := &exponential{generator: g, mantissaBits: mantissaBits, minExponent: load(-limit)}
	if !g.hasScale {
		e.rounder, e.maxExponent = load(math.Ldexp(1.5, mantissaBits)), load(limit)
	}
	for _, c := range computeExp2Coefficients(degree) {
		e.coefficients = append(e.coefficients, load(c))
	}
	return e
}

// splitExponent replaces t with r, and returns n in the form that the last step scales by.
func (e *exponential) splitExponent(t vector) vector {
	e.emit(opMax, e.minExponent, t, t)
	if e.hasScale {
		n := e.compute(opRound, t)
		e.emit(opSubtract, n, t, t)
		return n
	}
	e.emit(opMin, e.maxExponent, t, t)
	n := e.compute(opAdd, e.rounder, t)
	e.emit(opSubtract, e.compute(opSubtract, e.rounder, n), t, t)
	e.emit(opShiftLeft, immediate(e.mantissaBits), n, n)
	return n
}

// A step is some instructions of one exponential, and the cycles until the next step can start.
type step struct {
	latency int
	emit    func()
}

// The latencies of Zen 2, which are the longest among the cores that we tune for.
const splitLatency, hornerLatency = 9, 5

// listSteps returns the steps that replace *v with 2^*v, where *v is read by the first step.
// If spillSlot is not nil, the integer part of the exponent is kept there.
func (e *exponential) listSteps(v *vector, spillSlot *address) []step {
	var integerPart value
	var remainder vector
	degree := len(e.coefficients) - 1
	steps := []step{
		{splitLatency, func() {
			remainder, integerPart = *v, e.splitExponent(*v)
			if spillSlot != nil {
				e.emit(opMove, integerPart, *spillSlot)
				integerPart = *spillSlot
			}
		}},
		{0, func() { *v = e.compute(opMove, e.coefficients[degree]) }},
	}
	for _, coefficient := range slices.Backward(e.coefficients[:degree]) {
		steps = append(steps, step{hornerLatency, func() { *v = e.emitHornerStep(coefficient, remainder, *v) }})
	}
	scale := opAddBits
	if e.hasScale {
		scale = opScale
	}
	return append(steps, step{0, func() { e.emit(scale, integerPart, *v, *v) }})
}

// emitExp2 returns 2^t, and overwrites t.
func (e *exponential) emitExp2(t vector) vector {
	emitInterleaved([][]step{e.listSteps(&t, nil)})
	return t
}

// emitInterleaved emits the first step of each sequence, then the second of each, and so on.
func emitInterleaved(sequences [][]step) {
	for k := range sequences[0] {
		for _, steps := range sequences {
			steps[k].emit()
		}
	}
}

// emitPipelined starts a sequence every interval cycles, and emits the steps in order of their cycle.
func emitPipelined(sequences [][]step, interval int) {
	stepsByCycle := map[int][]step{}
	for i, steps := range sequences {
		cycle := i * interval
		for _, s := range steps {
			stepsByCycle[cycle] = append(stepsByCycle[cycle], s)
			cycle += s.latency
		}
	}
	for _, cycle := range slices.Sorted(maps.Keys(stepsByCycle)) {
		for _, s := range stepsByCycle[cycle] {
			s.emit()
		}
	}
}

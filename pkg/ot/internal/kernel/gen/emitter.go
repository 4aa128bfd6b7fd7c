package main

import (
	"fmt"
	"math"
)

// The operands of the emitters. Each emitter has its own types of virtual register.
type (
	vector  any // a vector register
	integer any // a general register
	value   any // a vector, an address, a constant or an immediate
	// An address is a vector or a number in memory.
	address struct {
		base   integer
		offset int
	}
	constant  uint64 // the bits of each lane of a read-only vector
	immediate uint8
)

func (a address) addOffset(byteCount int) address { return address{a.base, a.offset + byteCount} }

// An opcode is a vector operation. Its operands are in the order of Go's assemblers, with the
// destination last. The first may be an address or a constant.
type opcode int

const (
	opMove      opcode = iota // b = a, where b may be an address
	opBroadcast               // b = the number at address a, in every lane
	opAdd
	opSubtract // c = b − a
	opMultiply
	opDivide // c = b / a
	opMax
	opMin
	opAccumulate // c += a·b
	opAnd
	opXor
	opAddBits
	opShiftLeft  // c = b << a
	opShiftRight // c = b >> a
	opRound      // only with target.hasScale: b = a, rounded to the nearest integer
	opScale      // only with target.hasScale: c = b·2^a
)

// An emitter translates the kernels' operations to the instructions of one architecture, for one
// register width and precision.
type emitter interface {
	beginFunction(name, signature string)
	endFunction()
	// endFunctionWithSum returns the sum of the float64 lanes of v.
	endFunctionWithSum(v vector)

	loadParameter(name string) integer
	loadSliceBase(name string) integer
	loadSliceLength(name string) integer
	broadcastParameter(name string) vector

	newInteger(n int) integer
	copyInteger(source integer) integer
	addImmediate(destination integer, n int)
	// addStrides adds (count − 1)·stride to destination.
	addStrides(destination, count integer, stride int)
	// indexTable returns the address of the number in table whose index is stored at index.
	indexTable(table, index address) address
	// emitLoop runs body ⌈count/step⌉ times, and overwrites count.
	emitLoop(count integer, step int, body func())

	newVector() vector
	emit(operation opcode, operands ...value)
	// emitHornerStep returns sum·x + coefficient, and may overwrite sum.
	emitHornerStep(coefficient value, x, sum vector) vector
	// loadRowValues returns a function that gives number r of the rowCount at source, in every lane.
	loadRowValues(source address) func(r int) value
	// storeLessMask stores a bit for each column of a panel: whether a < b, where getOperands
	// gives vector k of both. It overwrites a.
	storeLessMask(destination address, getOperands func(k int) (a vector, b value))
}

// A target is an instruction set.
type target struct {
	name           string // in the name of the kernel.Set's constructor
	suffix         string // of the kernels' names
	vectorSize     int    // in bytes
	hasScale       bool   // whether it has opRound and opScale
	single, double tuning
	newEmitter     func(format) emitter
}

// A tuning fits the kernels of one precision to a target's registers and execution units.
type tuning struct {
	// chunkVectors is the number of vectors of columns whose exponents are in registers for all rows.
	chunkVectors int
	// productChunks, if not nil, splits a panel into chunks of these numbers of vectors in the Product
	// form, which needs a register less. Exp uses it only with a pipelineInterval.
	productChunks []int
	// expRegisters is how many constants of the exponential stay in registers.
	expRegisters int
	// expRows is the number of rows of a chunk whose exponentials are interleaved to hide their latency.
	expRows int
	// spillsExponents is whether the integer parts of those exponents are kept in memory.
	spillsExponents bool
	// pipelineInterval, if positive, replaces the interleaving with a second pass over each panel that
	// starts an exponential every so many cycles. The lower it is, the more registers it needs.
	pipelineInterval int
}

// A format is a target and a precision.
type format struct {
	*target
	tuning
	floatSize int // in bytes
}

func (t *target) listFormats() []format { return []format{{t, t.single, 4}, {t, t.double, 8}} }

func (f format) countLanes() int { return f.vectorSize / f.floatSize }

func (f format) getSymbol(stem string) string { return fmt.Sprint(stem, f.suffix, 8*f.floatSize) }

func (f format) newConstant(x float64) constant {
	if f.floatSize == 4 {
		return constant(math.Float32bits(float32(x)))
	}
	return constant(math.Float64bits(x))
}

// getWord returns 64 bits of the vector of c.
func (f format) getWord(c constant) uint64 {
	if f.floatSize == 4 {
		return uint64(c | c<<32)
	}
	return uint64(c)
}

// A generator writes the kernels of one format.
type generator struct {
	format
	emitter
	declarations *declarations
}

// beginKernel opens a function. In the signature, T is the number type.
func (g *generator) beginKernel(stem, signature string) {
	g.beginFunction(g.getSymbol(stem), g.declarations.addFunction(g.format, stem, signature))
}

// compute emits an operation into a new register.
func (g *generator) compute(operation opcode, sources ...value) vector {
	result := g.newVector()
	g.emit(operation, append(sources, result)...)
	return result
}

func (g *generator) newZero() vector {
	zero := g.newVector()
	g.emit(opXor, zero, zero, zero)
	return zero
}

func (g *generator) loadSlice(name string) address { return address{base: g.loadSliceBase(name)} }

func (g *generator) loadPointer(name string) address { return address{base: g.loadParameter(name)} }

func (g *generator) copyAddress(a address) address { return address{g.copyInteger(a.base), a.offset} }

func (g *generator) advanceAddress(a address, byteCount int) { g.addImmediate(a.base, byteCount) }

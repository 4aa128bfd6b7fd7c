package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	zmmSize       = 64
	loopAlignment = 32
	// The immediates of VRNDSCALE and VCMP.
	roundToNearest, lessThan = operand.U8(8), operand.U8(0x11)
)

// x86Instructions has the instruction of each opcode for float32 and for float64.
var x86Instructions = map[opcode][2]func(...operand.Op){
	opMove:       {build.VMOVUPS, build.VMOVUPD},
	opBroadcast:  {build.VBROADCASTSS, build.VBROADCASTSD},
	opAdd:        {build.VADDPS, build.VADDPD},
	opSubtract:   {build.VSUBPS, build.VSUBPD},
	opMultiply:   {build.VMULPS, build.VMULPD},
	opDivide:     {build.VDIVPS, build.VDIVPD},
	opMax:        {build.VMAXPS, build.VMAXPD},
	opMin:        {build.VMINPS, build.VMINPD},
	opAccumulate: {build.VFMADD231PS, build.VFMADD231PD},
	opAnd:        {build.VANDPS, build.VANDPD},
	opXor:        {build.VXORPS, build.VXORPD},
	opAddBits:    {build.VPADDD, build.VPADDQ},
	opShiftLeft:  {build.VPSLLD, build.VPSLLQ},
	opShiftRight: {build.VPSRLD, build.VPSRLQ},
	opRound:      {build.VRNDSCALEPS, build.VRNDSCALEPD},
	opScale:      {build.VSCALEFPS, build.VSCALEFPD},
}

// x86Emitter emits AVX2 or AVX-512 through avo, which allocates the registers.
type x86Emitter struct {
	format
	constants map[constant]operand.Mem
	loopCount int
}

func newX86Emitter(f format) emitter {
	return &x86Emitter{format: f, constants: map[constant]operand.Mem{}}
}

func (e *x86Emitter) beginFunction(name, signature string) {
	build.TEXT(name, build.NOSPLIT, "func"+signature)
}

func (e *x86Emitter) endFunction() {
	build.VZEROUPPER()
	build.RET()
}

func (e *x86Emitter) endFunctionWithSum(v vector) {
	sum, half, quarter := v.(reg.VecVirtual), build.YMM(), build.XMM()
	if e.vectorSize == zmmSize {
		build.VEXTRACTF64X4(operand.U8(1), sum, half)
		build.VADDPD(half, sum.AsY(), sum.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), sum.AsY(), quarter)
	build.VADDPD(sum.AsX(), quarter, quarter)
	build.VHADDPD(quarter, quarter, quarter)
	build.VZEROUPPER()
	build.Store(quarter, build.ReturnIndex(0))
	build.RET()
}

func (e *x86Emitter) loadParameter(name string) integer {
	return build.Load(build.Param(name), build.GP64())
}

func (e *x86Emitter) loadSliceBase(name string) integer {
	return build.Load(build.Param(name).Base(), build.GP64())
}

func (e *x86Emitter) loadSliceLength(name string) integer {
	return build.Load(build.Param(name).Len(), build.GP64())
}

func (e *x86Emitter) broadcastParameter(name string) vector {
	parameter, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	result := e.newVector()
	e.emit(opBroadcast, parameter.Addr, result)
	return result
}

func (e *x86Emitter) newInteger(n int) integer { return e.copyInteger(operand.U32(n)) }

func (e *x86Emitter) copyInteger(source integer) integer {
	result := build.GP64()
	build.MOVQ(e.getOperand(source), result)
	return result
}

func (e *x86Emitter) addImmediate(destination integer, n int) {
	build.ADDQ(operand.U32(n), e.getOperand(destination))
}

func (e *x86Emitter) addStrides(destination, count integer, stride int) {
	product := e.getOperand(e.copyInteger(count))
	build.DECQ(product)
	build.IMUL3Q(operand.U32(stride), product, product)
	build.ADDQ(product, e.getOperand(destination))
}

func (e *x86Emitter) indexTable(table, index address) address {
	result := e.copyInteger(index).(reg.Register)
	build.LEAQ(e.getOperand(table).(operand.Mem).Idx(result, uint8(e.floatSize)), result)
	return address{base: result}
}

func (e *x86Emitter) emitLoop(count integer, step int, body func()) {
	e.loopCount++
	counter, top, end := e.getOperand(count), fmt.Sprint("loop", e.loopCount), fmt.Sprint("done", e.loopCount)
	build.TESTQ(counter, counter)
	build.JLE(operand.LabelRef(end))
	build.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(loopAlignment)}})
	build.Label(top)
	body()
	build.SUBQ(operand.U32(step), counter)
	build.JG(operand.LabelRef(top))
	build.Label(end)
}

func (e *x86Emitter) newVector() vector {
	if e.vectorSize == zmmSize {
		return build.ZMM()
	}
	return build.YMM()
}

func (e *x86Emitter) getOperand(v value) operand.Op {
	switch v := v.(type) {
	case address:
		return operand.Mem{Base: v.base.(reg.Register), Disp: v.offset}
	case immediate:
		return operand.U8(v)
	case constant:
		if _, ok := e.constants[v]; !ok {
			e.constants[v] = build.GLOBL(e.getSymbol(fmt.Sprintf("c%x", v)), build.RODATA|build.NOPTR)
			for offset := 0; offset < e.vectorSize; offset += 8 {
				build.DATA(offset, operand.U64(e.getWord(v)))
			}
		}
		return e.constants[v]
	}
	return v.(operand.Op)
}

// emitForPrecision emits the first instruction for float32, and the second for float64.
func (e *x86Emitter) emitForPrecision(instructions [2]func(...operand.Op), values ...value) {
	operands := make([]operand.Op, len(values))
	for i, v := range values {
		operands[i] = e.getOperand(v)
	}
	instructions[e.floatSize/8](operands...)
}

func (e *x86Emitter) emit(operation opcode, operands ...value) {
	if operation == opRound {
		operands = append([]value{roundToNearest}, operands...)
	}
	e.emitForPrecision(x86Instructions[operation], operands...)
}

func (e *x86Emitter) emitHornerStep(coefficient value, x, sum vector) vector {
	e.emitForPrecision([2]func(...operand.Op){build.VFMADD213PS, build.VFMADD213PD}, coefficient, x, sum)
	return sum
}

func (e *x86Emitter) loadRowValues(source address) func(r int) value {
	return func(r int) value {
		result := e.newVector()
		e.emit(opBroadcast, source.addOffset(r*e.floatSize), result)
		return result
	}
}

func (e *x86Emitter) storeLessMask(destination address, getOperands func(k int) (vector, value)) {
	mask := build.GP64()
	build.XORL(mask.As32(), mask.As32())
	for k := range panelLength / e.countLanes() {
		bits := e.compareLess(getOperands(k))
		build.SHLQ(operand.U8(k*e.countLanes()), bits)
		build.ORQ(bits, mask)
	}
	build.MOVQ(mask, e.getOperand(destination))
}

// compareLess returns a bit for each lane in which a < b. It overwrites a.
func (e *x86Emitter) compareLess(a vector, b value) reg.GPVirtual {
	bits, compare := build.GP64(), [2]func(...operand.Op){build.VCMPPS, build.VCMPPD}
	if e.vectorSize == zmmSize {
		mask := build.K()
		e.emitForPrecision(compare, lessThan, b, a, mask)
		build.KMOVW(mask, bits.As32())
		return bits
	}
	e.emitForPrecision(compare, lessThan, b, a, a)
	if e.floatSize == 4 {
		build.VMOVMSKPS(e.getOperand(a), bits.As32())
	} else {
		build.VMOVMSKPD(e.getOperand(a), bits.As32())
	}
	return bits
}

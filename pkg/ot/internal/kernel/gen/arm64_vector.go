package main

import (
	"fmt"
	"slices"
)

// neonMnemonics has the opcodes that are one instruction on vector registers.
var neonMnemonics = map[opcode]string{
	opAdd: "VFADD", opSubtract: "VFSUB", opMultiply: "VFMUL", opDivide: "VFDIV", opAccumulate: "VFMLA",
	opMax: "VFMAXNM", opMin: "VFMINNM", opAnd: "VAND", opXor: "VEOR", opAddBits: "VADD",
	opShiftLeft: "VSHL", opShiftRight: "VUSHR",
}

// A neonLane is one number of a register, as the value of every lane.
type neonLane struct {
	source    *arm64Register
	index     int
	broadcast *arm64Register // nil until an instruction needs a whole vector
}

func (e *arm64Emitter) newVector() vector { return &arm64Register{isVector: true} }

// getWordAddress returns the address of a vector that has word in both halves.
func (e *arm64Emitter) getWordAddress(word uint64) address {
	if e.constantTable == nil {
		e.constantTable = &arm64Register{}
	}
	if !slices.Contains(e.file.words, word) {
		e.file.words = append(e.file.words, word)
	}
	return address{e.constantTable, neonSize * slices.Index(e.file.words, word)}
}

// loadVector returns a register that holds v, which must not be overwritten.
func (e *arm64Emitter) loadVector(v value) *arm64Register {
	switch v := v.(type) {
	case *arm64Register:
		return v
	case *neonLane:
		if v.broadcast == nil {
			v.broadcast = &arm64Register{isVector: true}
			e.addInstruction("VDUP V%d.%s[%d], V%d.T", v.source, e.getScalarSuffix(), v.index, v.broadcast)
		}
		return v.broadcast
	}
	result := &arm64Register{isVector: true}
	e.emitMove(v, result)
	return result
}

func (e *arm64Emitter) emitMove(source, destination value) {
	if c, ok := source.(constant); ok {
		source = e.getWordAddress(e.getWord(c))
	}
	if a, ok := destination.(address); ok {
		e.addInstruction("FMOVQ F%d, %d(R%d)", source, a.offset, a.base)
	} else if a, ok := source.(address); ok {
		e.addInstruction("FMOVQ %d(R%d), F%d", a.offset, a.base, destination)
	} else {
		e.addInstruction("VMOV V%d.B16, V%d.B16", source, destination)
	}
}

func (e *arm64Emitter) emit(operation opcode, operands ...value) {
	mnemonic := neonMnemonics[operation]
	switch operation {
	case opMove:
		e.emitMove(operands[0], operands[1])
	case opBroadcast:
		source := operands[0].(address)
		if source.offset != 0 {
			source.base = e.defineInteger("ADD $%d, R%d", source.offset, source.base)
		}
		e.addInstruction("VLD1R (R%d), [V%d.T]", source.base, operands[1])
	case opShiftLeft, opShiftRight:
		e.addInstruction(mnemonic+" $%d, V%d.T, V%d.T", operands[0], operands[1], operands[2])
	case opAnd, opXor:
		e.addInstruction(mnemonic+" V%d.B16, V%d.B16, V%d.B16", e.loadVector(operands[0]), operands[1], operands[2])
	default:
		for i, factor := range operands[:2] {
			if lane, ok := factor.(*neonLane); ok && operation == opAccumulate {
				e.accumulateByLane(lane, e.loadVector(operands[1-i]), operands[2].(*arm64Register))
				return
			}
		}
		e.addInstruction(mnemonic+" V%d.T, V%d.T, V%d.T", e.loadVector(operands[0]), e.loadVector(operands[1]), operands[2])
	}
}

// accumulateByLane emits FMLA (by element), which Go's assembler lacks.
func (e *arm64Emitter) accumulateByLane(lane *neonLane, factor, sum *arm64Register) {
	// Bit 22 selects float64. The index is bits 11 and 21 for float32, and bit 11 for float64.
	encoding := 0x4f801000 | lane.index>>1<<11 | lane.index&1<<21
	if e.floatSize == 8 {
		encoding = 0x4fc01000 | lane.index<<11
	}
	instruction := e.newInstruction("VFMLA V%d.%s[%d], V%d.T, V%d.T", lane.source, e.getScalarSuffix(), lane.index, factor, sum)
	formatComment := instruction.format
	instruction.format = func() string {
		return fmt.Sprintf("WORD $%#08x // %s", encoding|lane.source.number<<16|factor.number<<5|sum.number, formatComment())
	}
	e.instructions = append(e.instructions, instruction)
}

// emitHornerStep copies the coefficient, because FMLA overwrites its addend. A copy from memory
// occupies a load unit, and one from a register a vector unit: tuning.expRegisters balances them.
func (e *arm64Emitter) emitHornerStep(coefficient value, x, sum vector) vector {
	result := e.newVector()
	e.emitMove(coefficient, result)
	e.emit(opAccumulate, x, sum, result)
	return result
}

func (e *arm64Emitter) loadRowValues(source address) func(r int) value {
	var registers []*arm64Register
	for offset := 0; offset < rowCount*e.floatSize; offset += neonSize {
		registers = append(registers, e.loadVector(source.addOffset(offset)))
	}
	return func(r int) value { return &neonLane{source: registers[r/e.countLanes()], index: r % e.countLanes()} }
}

// storeLessMask narrows the comparisons to a byte for each column, keeps bit j%8 of byte j, and adds
// each group of eight bytes.
func (e *arm64Emitter) storeLessMask(destination address, getOperands func(k int) (vector, value)) {
	bitWeights := e.loadVector(e.getWordAddress(0x8040201008040201))
	// reduceRange packs the comparisons of count vectors into one register.
	var reduceRange func(first, count int) vector
	reduceRange = func(first, count int) vector {
		if count == 1 {
			a, b := getOperands(first)
			e.addInstruction("VFCMGT V%[1]d.T, V%[2]d.T, V%[1]d.T", a, e.loadVector(b))
			return a
		}
		low, high := reduceRange(first, count/2), reduceRange(first+count/2, count/2)
		columnCount, mnemonic := count*e.countLanes(), "VUZP1"
		if columnCount > neonSize {
			mnemonic = "VADDP"
		}
		e.addInstruction(mnemonic+" V%[1]d.B16, V%[2]d.B16, V%[2]d.B16", high, low)
		if columnCount == neonSize {
			e.emit(opAnd, bitWeights, low, low)
		}
		return low
	}
	mask := reduceRange(0, panelLength/e.countLanes())
	e.addInstruction("VADDP V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", mask)
	e.addInstruction("FMOVD F%d, %d(R%d)", mask, destination.offset, destination.base)
}

package main

import (
	"fmt"
	"slices"
)

// An arm64Register is a virtual register, live from instruction first to instruction last.
type arm64Register struct {
	isVector    bool
	first, last int
	number      int // of the physical register
}

// An arm64Instruction is a line of assembly, which can be formatted once registers are allocated.
type arm64Instruction struct {
	registers []*arm64Register
	format    func() string
}

// An arm64Loop is the indices of a loop's first and last instruction.
type arm64Loop struct{ first, last int }

const (
	arm64VectorCount = 32
	// arm64IntegerCount leaves out R16 and above, among which the linker, Darwin and Go reserve some.
	arm64IntegerCount = 16
)

// computeLiveRanges returns the registers in order of first use. Inner loops must precede outer ones.
func computeLiveRanges(instructions []arm64Instruction, loops []arm64Loop) (registers []*arm64Register) {
	for index, instruction := range instructions {
		for _, r := range instruction.registers {
			if !slices.Contains(registers, r) {
				r.first = index
				registers = append(registers, r)
			}
			r.last = index
		}
	}
	for _, loop := range loops {
		for _, r := range registers {
			if r.first < loop.first && r.last >= loop.first {
				r.last = max(r.last, loop.last)
			}
		}
	}
	return registers
}

// allocateRegisters numbers the registers by linear scan. It does not spill.
func allocateRegisters(registers []*arm64Register) error {
	var integerEnds [arm64IntegerCount]int // the first instruction at which each physical register is free
	var vectorEnds [arm64VectorCount]int
	for _, r := range registers {
		ends := integerEnds[:]
		if r.isVector {
			ends = vectorEnds[:]
		}
		r.number = slices.IndexFunc(ends, func(end int) bool { return end <= r.first })
		if r.number < 0 {
			return fmt.Errorf("instruction %d needs more than %d registers", r.first, len(ends))
		}
		ends[r.number] = r.last + 1
	}
	return nil
}

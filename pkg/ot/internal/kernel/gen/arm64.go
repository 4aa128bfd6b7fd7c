package main

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"log"
	"math/bits"
	"slices"
	"strings"
)

const neonSize = 16

// An arm64File is the assembly of all functions, and their table of constant vectors.
type arm64File struct {
	text  strings.Builder
	words []uint64 // each is both halves of a vector
}

func (f *arm64File) formatSource() []byte {
	source := []byte(generatedHeader + "#include \"textflag.h\"\n\n")
	for i := range 2 * len(f.words) {
		source = fmt.Appendf(source, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*i, f.words[i/2])
	}
	return fmt.Appendf(source, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n%s", neonSize*len(f.words), f.text.String())
}

// arm64Emitter emits NEON. Operands in memory are loaded into temporary registers.
type arm64Emitter struct {
	format
	file *arm64File

	// The state of the current function.
	name          string
	offsets       map[string]int64 // of the parameters, and of the result "ret"
	argumentsSize int64
	constantTable integer // nil unless the function uses constants
	instructions  []arm64Instruction
	loops         []arm64Loop
}

func (f *arm64File) newEmitter(numbers format) emitter {
	return &arm64Emitter{format: numbers, file: f}
}

// newInstruction formats registers as their numbers. In the template, .T is the arrangement of the lanes.
func (e *arm64Emitter) newInstruction(template string, arguments ...any) (instruction arm64Instruction) {
	template = strings.ReplaceAll(template, ".T", [2]string{".S4", ".D2"}[e.floatSize/8])
	for _, argument := range arguments {
		if r, ok := argument.(*arm64Register); ok {
			instruction.registers = append(instruction.registers, r)
		}
	}
	instruction.format = func() string {
		resolved := slices.Clone(arguments)
		for i, argument := range arguments {
			if r, ok := argument.(*arm64Register); ok {
				resolved[i] = r.number
			}
		}
		return fmt.Sprintf(template, resolved...)
	}
	return instruction
}

func (e *arm64Emitter) addInstruction(template string, arguments ...any) {
	e.instructions = append(e.instructions, e.newInstruction(template, arguments...))
}

// defineInteger adds an instruction whose last operand is a new general register.
func (e *arm64Emitter) defineInteger(template string, arguments ...any) integer {
	result := &arm64Register{}
	e.addInstruction(template+", R%d", append(arguments, result)...)
	return result
}

func (e *arm64Emitter) beginFunction(name, signature string) {
	*e = arm64Emitter{format: e.format, file: e.file, name: name, offsets: map[string]int64{}}
	evaluated, err := types.Eval(token.NewFileSet(), nil, token.NoPos, "func"+signature)
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	function, sizes := evaluated.Type.(*types.Signature), types.SizesFor("gc", "arm64")
	variables := slices.AppendSeq(slices.Collect(function.Params().Variables()), function.Results().Variables())
	for i, offset := range sizes.Offsetsof(variables) {
		e.offsets[cmp.Or(variables[i].Name(), "ret")] = offset
		e.argumentsSize = offset + sizes.Sizeof(variables[i].Type())
	}
	e.addInstruction("") // reserved for the load of constantTable
}

func (e *arm64Emitter) endFunction() {
	e.addInstruction("RET")
	if e.constantTable != nil {
		e.instructions[0] = e.newInstruction("MOVD $constants<>(SB), R%d", e.constantTable)
	}
	if err := allocateRegisters(computeLiveRanges(e.instructions, e.loops)); err != nil {
		log.Fatalf("%s: %v", e.name, err)
	}
	fmt.Fprintf(&e.file.text, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", e.name, e.argumentsSize)
	for _, instruction := range e.instructions {
		if line := instruction.format(); strings.HasSuffix(line, ":") {
			fmt.Fprintf(&e.file.text, "\n%s\n", line)
		} else if line != "" {
			fmt.Fprintf(&e.file.text, "\t%s\n", line)
		}
	}
}

func (e *arm64Emitter) endFunctionWithSum(v vector) {
	e.addInstruction("VFADDP V%[1]d.T, V%[1]d.T, V%[1]d.T", v)
	e.addInstruction("FMOVD F%d, ret+%d(FP)", v, e.offsets["ret"])
	e.endFunction()
}

func (e *arm64Emitter) loadParameter(name string) integer {
	return e.defineInteger("MOVD %s+%d(FP)", name, e.offsets[name])
}

func (e *arm64Emitter) loadSliceBase(name string) integer {
	return e.defineInteger("MOVD %s_base+%d(FP)", name, e.offsets[name])
}

func (e *arm64Emitter) loadSliceLength(name string) integer {
	return e.defineInteger("MOVD %s_len+%d(FP)", name, e.offsets[name]+8)
}

// getScalarSuffix returns the letter of the precision in the names of instructions and lanes.
func (e *arm64Emitter) getScalarSuffix() string { return [2]string{"S", "D"}[e.floatSize/8] }

func (e *arm64Emitter) broadcastParameter(name string) vector {
	scalar := &arm64Register{isVector: true}
	e.addInstruction("FMOV%s %s+%d(FP), F%d", e.getScalarSuffix(), name, e.offsets[name], scalar)
	return e.loadVector(&neonLane{source: scalar})
}

func (e *arm64Emitter) newInteger(n int) integer { return e.defineInteger("MOVD $%d", n) }

func (e *arm64Emitter) copyInteger(source integer) integer {
	return e.defineInteger("MOVD R%d", source)
}

func (e *arm64Emitter) addImmediate(destination integer, n int) {
	e.addInstruction("ADD $%d, R%d", n, destination)
}

func (e *arm64Emitter) addStrides(destination, count integer, stride int) {
	e.addInstruction("MADD R%d, R%[2]d, R%[3]d, R%[2]d", e.newInteger(stride), destination, e.defineInteger("SUB $1, R%d", count))
}

func (e *arm64Emitter) indexTable(table, index address) address {
	loaded := e.defineInteger("MOVD %d(R%d)", index.offset, index.base)
	return address{e.defineInteger("ADD R%d<<%d, R%d", loaded, bits.TrailingZeros(uint(e.floatSize)), table.base), table.offset}
}

func (e *arm64Emitter) emitLoop(count integer, step int, body func()) {
	label := len(e.instructions)
	e.addInstruction("CBZ R%d, done%d", count, label)
	first := len(e.instructions)
	e.addInstruction("loop%d:", label)
	body()
	e.addInstruction("SUBS $%d, R%d", step, count)
	e.addInstruction("BGT loop%d", label)
	e.loops = append(e.loops, arm64Loop{first, len(e.instructions) - 1})
	e.addInstruction("done%d:", label)
}

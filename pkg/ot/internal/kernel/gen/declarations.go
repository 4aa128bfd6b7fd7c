package main

import (
	"fmt"
	goformat "go/format"
	"strings"
)

// declarations is the Go file that accompanies the assembly of one architecture.
type declarations struct{ source strings.Builder }

// addFunction declares a kernel, and returns its signature with T replaced by the number type.
func (d *declarations) addFunction(f format, stem, signature string) string {
	signature = strings.ReplaceAll(signature, "T", fmt.Sprint("float", 8*f.floatSize))
	fmt.Fprintf(&d.source, "//go:noescape\nfunc %s%s\n\n", f.getSymbol(stem), signature)
	return signature
}

const (
	tilerTemplate = `Tiler[float%[2]d]{
		exp: [2]tileFunc[float%[2]d]{expProduct%[1]s, expDistance%[1]s},
		scores: [2]tileFunc[float%[2]d]{scoresProduct%[1]s, scoresDistance%[1]s},
		above: above%[1]s, flush: flush%[1]s, project: project%[1]s, laneCount: %[3]d,
	}`
	setTemplate = `func new%[1]sSet(pairCost float64) *Set {
		return &Set{
			Name: %[2]q,
			PairCost: pairCost,
			Single: %[3]s,
			Double: %[4]s,
			exp2: exp2%[5]s, log2: log2%[5]s, expSum: expSum%[5]s, convolve: convolve%[5]s,
		}
	}

	`
)

// addSetConstructor declares the function that returns the target's kernel.Set.
func (d *declarations) addSetConstructor(t *target) {
	formatTiler := func(f format) string {
		return fmt.Sprintf(tilerTemplate, f.getSymbol(""), 8*f.floatSize, f.countLanes())
	}
	single, double := t.listFormats()[0], t.listFormats()[1]
	fmt.Fprintf(&d.source, setTemplate, t.name, strings.ToLower(t.name), formatTiler(single), formatTiler(double), double.getSymbol(""))
}

func (d *declarations) formatSource() []byte {
	source, err := goformat.Source([]byte(generatedHeader + "package kernel\n\n" + d.source.String()))
	if err != nil {
		panic(err)
	}
	return source
}

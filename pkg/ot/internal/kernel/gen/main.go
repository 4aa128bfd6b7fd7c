// Command gen writes the AVX2 and AVX-512 kernels. Their contracts are those of
// their twins in package kernel. Names end in the register kind (Y or Z) and
// the precision.
package main

import "github.com/mmcloughlin/avo/build"

// These repeat package kernel's constants, which cannot be imported while its
// assembly is being written. The tests against the twins hold the two together.
const (
	rows    = 4
	panel   = 64
	reach32 = 80
	reach64 = 900
	span    = 32
)

func main() {
	for _, width := range []int{32, 64} {
		for _, size := range []int{4, 8} {
			v := newISA(width, size)
			for _, form := range []string{"Product", "Distance"} {
				v.tile("exp", form)
				v.tile("scores", form)
			}
			v.above()
			if size == 8 {
				v.exp2Slice()
				v.log2Slice()
				v.expSum()
				v.convolve()
			}
		}
	}
	build.Generate()
}

package kernel

import "golang.org/x/sys/cpu"

// The values of Set.PairCost, from BenchmarkExp.
const avx512PairCost, avx2PairCost = 1, 2.5

func listAssemblySets() (sets []*Set) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		sets = append(sets, newAVX512Set(avx512PairCost))
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, newAVX2Set(avx2PairCost))
	}
	return sets
}

package kernel

// neonPairCost is Set.PairCost for a core with four vector units.
const neonPairCost = 3

// listAssemblySets needs no detection: every arm64 CPU that Go supports has NEON.
func listAssemblySets() []*Set { return []*Set{newNEONSet(neonPairCost)} }

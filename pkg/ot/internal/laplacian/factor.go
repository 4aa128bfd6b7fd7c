package laplacian

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A factor is an approximate Cholesky factorization after Kyng and Sachdeva (2016).
// Eliminating a vertex would join all pairs of its neighbours; here a random tree on them,
// which is right in the mean, replaces that clique.
type factor struct {
	order   []int32   // the vertices as eliminated
	pivot   []float64 // by position in that order
	end     []int32   // of each position's entries
	entries []entry
}

type entry struct {
	vertex     int32
	multiplier float64
}

// A link is an edge in the list of whichever of its ends is eliminated first.
type link struct {
	to, next int32
	weight   float64
}

// factorizeLaplacian eliminates the first vertices in their order, and then the others at random.
func factorizeLaplacian(edges []Edge, ground []float64, first int) *factor {
	n, rng := len(ground), rand.New(rand.NewPCG(1, uint64(len(edges))))
	f := &factor{order: make([]int32, n), pivot: make([]float64, n), end: make([]int32, n), entries: make([]entry, 0, 3*len(edges))}
	for v := range f.order {
		f.order[v] = int32(v)
	}
	rng.Shuffle(n-first, func(i, j int) { f.order[first+i], f.order[first+j] = f.order[first+j], f.order[first+i] })
	rank, head := make([]int32, n), slices.Repeat([]int32{-1}, n)
	for k, v := range f.order {
		rank[v] = int32(k)
	}
	links := make([]link, len(edges))
	addLink := func(slot, u, v int32, weight float64) {
		if rank[v] < rank[u] {
			u, v = v, u
		}
		links[slot], head[u] = link{v, head[u], weight}, slot
	}
	for slot, e := range edges {
		addLink(int32(slot), e.U, e.V, e.Weight)
	}

	ground = slices.Clone(ground)
	weight := make([]float64, n) // from the current vertex
	var freeSlots []int32
	var keys []uint64
	var suffixSums []float64
	for k, v := range f.order {
		freeSlots, keys, suffixSums = freeSlots[:0], keys[:0], suffixSums[:0]
		for slot := head[v]; slot >= 0; slot = links[slot].next {
			l := links[slot]
			if weight[l.to] == 0 {
				keys = append(keys, uint64(l.to))
			}
			weight[l.to] += l.weight + math.SmallestNonzeroFloat64
			freeSlots = append(freeSlots, slot)
		}
		for i, u := range keys { // the leading bits of a positive float order it well enough
			keys[i] = math.Float64bits(weight[u])>>32<<32 | u
		}
		slices.Sort(keys)
		total := 0.0
		for _, key := range slices.Backward(keys) {
			total += weight[uint32(key)]
			suffixSums = append(suffixSums, total) // of the heaviest one, two, … neighbours
		}
		f.pivot[k] = total + ground[v]
		for i, key := range keys {
			u, heavier := int32(uint32(key)), len(keys)-1-i
			multiplier := weight[u] / f.pivot[k]
			f.entries, ground[u], weight[u] = append(f.entries, entry{u, multiplier}), ground[u]+multiplier*ground[v], 0
			if heavier > 0 {
				pick, _ := slices.BinarySearch(suffixSums[:heavier-1], rng.Float64()*suffixSums[heavier-1])
				addLink(freeSlots[i], u, int32(uint32(keys[len(keys)-1-pick])), multiplier*suffixSums[heavier-1])
			}
		}
		f.end[k] = int32(len(f.entries))
	}
	return f
}

// solveInPlace applies the inverse of the factorized matrix in place.
func (f *factor) solveInPlace(x []float64) {
	start := int32(0)
	for k, v := range f.order {
		value := x[v]
		for _, e := range f.entries[start:f.end[k]] {
			x[e.vertex] += e.multiplier * value
		}
		start = f.end[k]
	}
	for k, v := range slices.Backward(f.order) {
		if start = 0; k > 0 {
			start = f.end[k-1]
		}
		value := x[v] / f.pivot[k]
		for _, e := range f.entries[start:f.end[k]] {
			value += e.multiplier * x[e.vertex]
		}
		x[v] = value
	}
}

// Package resample draws subsamples without replacement from points with frequency counts.
// Its time depends on the number of distinct points, not on the sum of their counts.
package resample

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// MaxDrawCount is the largest size of a [Multiset]: float64 holds every whole number up to it.
const MaxDrawCount = 1 << 53

// A Sample is points, and how many times each was drawn.
type Sample struct {
	Points [][]float64
	Counts []float64
}

// NewSample returns the distinct rows of positive count in lexicographic order, which does not depend on
// their order, offset or units. With nil counts each row is one draw. The sample shares the rows' coordinates.
func NewSample(rows [][]float64, counts []float64) Sample {
	type sortEntry struct {
		firstCoordinate float64 // decides most comparisons without a cache miss
		index           int
	}
	entries := make([]sortEntry, 0, len(rows))
	for i, row := range rows {
		if counts == nil || counts[i] > 0 {
			entries = append(entries, sortEntry{row[0], i})
		}
	}
	slices.SortFunc(entries, func(a, b sortEntry) int {
		switch {
		case a.firstCoordinate < b.firstCoordinate:
			return -1
		case a.firstCoordinate > b.firstCoordinate:
			return 1
		}
		return slices.Compare(rows[a.index], rows[b.index])
	})
	var s Sample
	for k, entry := range entries {
		row := rows[entry.index]
		if k == 0 || entry.firstCoordinate != entries[k-1].firstCoordinate || !slices.Equal(row, s.Points[len(s.Points)-1]) {
			s.Points = append(s.Points, row)
			s.Counts = append(s.Counts, 0)
		}
		count := 1.0
		if counts != nil {
			count = counts[entry.index]
		}
		s.Counts[len(s.Counts)-1] += count
	}
	return s
}

// An Atom is the index of a point, and a positive whole number of draws of it.
type Atom struct {
	Index int
	Count float64
}

// A Multiset is a set of draws.
type Multiset []Atom

// NewMultiset returns the draws of the points firstIndex, firstIndex + 1, …, which have the given counts.
func NewMultiset(firstIndex int, counts []float64) Multiset {
	m := make(Multiset, len(counts))
	for i, count := range counts {
		m[i] = Atom{firstIndex + i, count}
	}
	return m
}

// CountDraws returns the size of the multiset.
func (m Multiset) CountDraws() (drawCount float64) {
	for _, atom := range m {
		drawCount += atom.Count
	}
	return drawCount
}

// Split returns a uniformly random subset of drawCount draws, and its complement.
func (m Multiset) Split(rng *rand.Rand, drawCount float64) (selected, rest Multiset) {
	remaining := m.CountDraws()
	for _, atom := range m {
		remaining -= atom.Count
		count := drawHypergeometric(rng, atom.Count, remaining, drawCount)
		drawCount -= count
		if count > 0 {
			selected = append(selected, Atom{atom.Index, count})
		}
		if count < atom.Count {
			rest = append(rest, Atom{atom.Index, atom.Count - count})
		}
	}
	return selected, rest
}

// Subsample returns a uniformly random subset whose expected number of atoms is at most maxAtomCount.
// That is the whole multiset if it has no more atoms.
func (m Multiset) Subsample(rng *rand.Rand, maxAtomCount int) Multiset {
	if len(m) <= maxAtomCount {
		return m
	}
	// The expected number of atoms is concave in drawCount, so these steps approach the root from below.
	const stepCount = 4
	total, drawCount := m.CountDraws(), float64(maxAtomCount)
	for step := 0; step < stepCount && total > float64(len(m)); step++ {
		expected, logExclusion := 0.0, math.Log1p(-drawCount/total)
		for _, atom := range m {
			expected -= math.Expm1(atom.Count * logExclusion)
		}
		drawCount = math.Round(drawCount * float64(maxAtomCount) / expected)
	}
	selected, _ := m.Split(rng, drawCount)
	return selected
}

// drawHypergeometric returns the number of marked items among drawCount that are drawn without replacement.
// It gives each item a uniform key and selects the least keys: each step counts those below a threshold,
// and continues on the side of it that holds the boundary.
func drawHypergeometric(rng *rand.Rand, marked, unmarked, drawCount float64) (selected float64) {
	for marked > 0 && drawCount > 0 {
		probability := drawCount / (marked + unmarked)
		switch {
		case probability >= 1:
			return selected + marked
		case unmarked == 0:
			return selected + drawCount
		case marked == 1 && rng.Float64() < probability:
			return selected + 1
		case marked == 1:
			return selected
		}
		markedBelow := distuv.Binomial{N: marked, P: probability, Src: rng}.Rand()
		unmarkedBelow := distuv.Binomial{N: unmarked, P: probability, Src: rng}.Rand()
		if markedBelow+unmarkedBelow > drawCount {
			marked, unmarked = markedBelow, unmarkedBelow
			continue
		}
		selected += markedBelow
		drawCount -= markedBelow + unmarkedBelow
		marked, unmarked = marked-markedBelow, unmarked-unmarkedBelow
	}
	return selected
}

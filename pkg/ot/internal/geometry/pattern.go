package geometry

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// patternMargin is by how much a new pattern is within the truncation, which lets it outlast
	// several sweeps. From 4 to 30, fewer selections and longer lists of columns balance.
	patternMargin = 8
	// lookaheadRatio is the accuracy, over the tolerance, from which patterns are made for the tolerance.
	lookaheadRatio = 11
	// A rough pass allows roughDrift·ε more, since the largest change is far above the typical one,
	// and keeps patterns while ε falls by less than maxPatternNarrowing.
	roughDrift, maxPatternNarrowing = 20, 3
	wordSize                        = 64
	// maxWordsPerRow bounds the memory of the patterns at 12 bytes a word.
	maxWordsPerRow = 32
	// negligibleDrift, in units of ε, is the change of the potential that is not worth a search.
	negligibleDrift = 0.1
	// minPrunedWeight is the least weight whose sums float32 still holds to all digits.
	minPrunedWeight = 1e-20
)

// A pattern is the columns that got mass from a block in a sweep. The measured masses give a much
// shorter list than the boxes' bounds do, and it stays valid while the potential changes little.
type pattern struct {
	words     []int32
	masks     []uint64 // bit k of masks[w] is column words[w]·wordSize + k
	reference int
	selected  float64 // the skipped fraction for which the columns were selected
	skipped   float64 // bounds the fraction of the rows' mass that is now outside the pattern
	reach     float64
	maxSquare float64
}

// A patternCache has the pattern of each block, and the change of the potential since the previous pass, in units of ε.
type patternCache struct {
	byBlock           []pattern
	previousG         []float64
	wordLow, wordHigh []float64 // of the change, in each word of columns
	nodeHigh          []float64 // in each node of the tree
}

func (c *patternCache) resetPatterns(blockCount int) {
	c.byBlock, c.previousG = resizeBuffer(c.byBlock, blockCount), c.previousG[:0]
	for k := range c.byBlock {
		c.byBlock[k].words = c.byBlock[k].words[:0]
	}
}

func (c *patternCache) measureChange(columns *Points, eps float64, g []float64) {
	if change := c.previousG; len(change) > 0 {
		for j, v := range g {
			change[j] = (v - change[j]) / eps
		}
		c.wordLow, c.wordHigh, c.nodeHigh = c.wordLow[:0], c.wordHigh[:0], resizeBuffer(c.nodeHigh, len(columns.nodes))
		for word := range slices.Chunk(change, wordSize) {
			c.wordLow, c.wordHigh = append(c.wordLow, slices.Min(word)), append(c.wordHigh, slices.Max(word))
		}
		for index, n := range slices.Backward(columns.nodes) {
			if n.right == 0 {
				c.nodeHigh[index] = slices.Max(change[n.first:n.end])
			} else {
				c.nodeHigh[index] = max(c.nodeHigh[index+1], c.nodeHigh[n.right])
			}
		}
	}
	c.previousG = append(c.previousG[:0], g...)
}

// reusePattern loads a block's stored pattern if that is still within the truncation. The share of a
// skipped column has grown by at most the exponential of its change less the least in the pattern.
func (l *sparseLayout) reusePattern(s *selection, p *pattern, index int32) (isValid bool) {
	if len(p.words) == 0 {
		return false
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, word := range p.words {
		low, high = min(low, l.patterns.wordLow[word]), max(high, l.patterns.wordHigh[word])
	}
	maxDrift := math.Log(l.truncation / p.skipped)
	if l.isRough {
		maxDrift += roughDrift
	}
	if high-low <= maxDrift {
		high = min(high+negligibleDrift, l.patterns.nodeHigh[0])
		high = l.findLargestChange(0, index, p.reference, l.getThreshold(index, p.reference, p.selected), high)
	}
	if !(high-low <= maxDrift) {
		p.words = p.words[:0]
		return false
	}
	p.skipped *= math.Exp(high - low)
	s.reference, s.skipped, s.reach, s.maxSquare, s.index = p.reference, min(p.skipped, l.truncation), p.reach, p.maxSquare, s.index[:0]
	for w, mask := range p.masks {
		for ; mask != 0; mask &= mask - 1 {
			s.index = append(s.index, p.words[w]*wordSize+int32(bits.TrailingZeros64(mask)))
		}
	}
	return true
}

// findLargestChange raises high to the largest change below a node, among the columns that the bound does not exclude for a block.
func (l *sparseLayout) findLargestChange(index, block int32, reference int, threshold, high float64) float64 {
	if l.patterns.nodeHigh[index] <= high {
		return high
	}
	if centre, halfWidth := l.rowBoxes.getBox(block); l.bounds.boundScoreExcess(index, centre, halfWidth, reference) < threshold {
		return high
	}
	right := l.columns.nodes[index].right
	if right == 0 {
		return l.patterns.nodeHigh[index]
	}
	return l.findLargestChange(right, block, reference, threshold, l.findLargestChange(index+1, block, reference, threshold, high))
}

// storePattern drops from a selection the columns of least mass, up to the fraction that it has skipped already.
func (l *sparseLayout) storePattern(p *pattern, s *selection, index int32, masses []float64) {
	n := l.rows.nodes[index]
	minWeight := slices.Min(l.rows.Weights[n.first:n.end])
	rowMass := minWeight * float64(n.getCount()) // so that light rows keep their columns too
	cutoff, dropped := findCutoff(masses, s.skipped*rowMass), 0.0
	p.words, p.masks = p.words[:0], p.masks[:0]
	for position, j := range s.index {
		if b, mass := l.columns.Weights[j], masses[position]; mass < cutoff && mass < s.skipped*b && min(b, minWeight) > minPrunedWeight && int(j) != s.reference {
			dropped += mass
			continue
		}
		if word := j / wordSize; len(p.words) == 0 || p.words[len(p.words)-1] != word {
			p.words, p.masks = append(p.words, word), append(p.masks, 0)
		}
		p.masks[len(p.masks)-1] |= 1 << (j % wordSize)
	}
	p.reference, p.selected, p.skipped, p.reach, p.maxSquare = s.reference, s.skipped, s.skipped+dropped/rowMass, s.reach, s.maxSquare
	if len(p.words) > maxWordsPerRow*max(n.getCount(), leafSize/4) {
		*p = pattern{}
	}
}

// findCutoff returns the greatest budget·2⁻ᵏ such that the masses below it add up to at most the budget.
func findCutoff(masses []float64, budget float64) float64 {
	const octaveCount = 32
	var sums [octaveCount]float64 // of the masses whose ratio to the budget is in [2⁻ᵏ⁻¹, 2⁻ᵏ)
	for _, mass := range masses {
		if mass < budget {
			const halfExponent = 1022 // the biased exponent of ½
			sums[min(uint64(halfExponent)-math.Float64bits(mass/budget)>>52, octaveCount-1)] += mass
		}
	}
	total := 0.0
	for k, sum := range slices.Backward(sums[:]) {
		if total += sum; total > budget {
			return math.Ldexp(budget, -k-1)
		}
	}
	return budget
}

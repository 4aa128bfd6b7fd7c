package calibration

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
)

// Small solves are repeated until they hold repeatAtoms, which averages out their own noise.
const (
	repeatAtoms    = 8000
	maxRepeatCount = 32
	// minCoverage is the share of each side's draws from which one block represents the whole source.
	minCoverage = 0.85
)

// A level is the gaps of blocks of one size. Both sides of a block have that size: with unequal ones a
// permutation would have the law of the larger sample, whose floor need not be that of the pair.
type level struct{ observed, permuted []*gap }

// newLevel returns blocks of drawCount draws a side, from successive random partitions of each side of
// the source, and permutations of them.
func newLevel(source block, drawCount float64, rng *rand.Rand) (l level) {
	var rest block
	atomBudget := max(repeatAtoms, source.countAtoms())
	isWhole := drawCount >= minCoverage*max(source[0].CountDraws(), source[1].CountDraws())
	for atomCount := 0; len(l.permuted) < maxRepeatCount; {
		if !isWhole || len(l.observed) == 0 {
			var part block
			for side := range part {
				if rest[side].CountDraws() < drawCount {
					rest[side] = source[side]
				}
				part[side], rest[side] = rest[side].Split(rng, drawCount)
			}
			l.observed = append(l.observed, &gap{block: part})
		}
		latest := l.observed[len(l.observed)-1].block
		l.permuted = append(l.permuted, &gap{block: latest.permuteRows(rng)})
		atomCount += latest.countAtoms()
		if atomCount+latest.countAtoms() > atomBudget {
			break
		}
	}
	return l
}

// A levelSummary is what the estimate needs from a solved level.
type levelSummary struct {
	floor         float64 // the mean gap of the permuted blocks, which is pure sampling bias
	excess        float64 // the mean gap of the observed blocks, less the floor
	floorVariance float64 // of the floor, given the samples
	influence     influence
}

func (l level) summarizeLevel(p *pool) levelSummary {
	s := levelSummary{influence: make(influence, p.all.countAtoms())}
	// Centring each sample lowers the mean squared distance between the two, which is that of half the pairs.
	inflation := 1 / (1 - p.all.getMeanWeight()/4)
	collect := func(gaps []*gap, coefficient float64) (values []float64) {
		for _, g := range gaps {
			values = append(values, coefficient*g.value)
			for side, draws := range g.block {
				s.influence.addMean(coefficient/float64(len(gaps)), draws, g.residuals[side])
			}
		}
		return values
	}
	observed, permuted := collect(l.observed, 1), collect(l.permuted, -inflation)
	s.floor = -stat.Mean(permuted, nil)
	s.excess = stat.Mean(observed, nil) - s.floor
	if len(permuted) > 1 {
		s.floorVariance = stat.Variance(permuted, nil) / float64(len(permuted))
	}
	return s
}

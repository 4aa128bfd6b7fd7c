package geometry

import (
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// The cost model, in nanoseconds of a nominal core with AVX-512, from profiles. It only chooses
// between methods and sizes tasks, so a factor of two does little harm.
const (
	pairNanoseconds, pairNanosecondsPerAxis = 0.07, 0.01 // in float32
	doubleCostRatio                         = 2.4
	rowNanoseconds                          = 25
	blockNanoseconds                        = 1500 // the searches of the tree
	candidateNanoseconds                    = 1.0  // for each axis, and once more
	gatherNanoseconds                       = 0.9  // for each axis, and three times more
	patternFraction                         = 0.5  // of the selected columns that a stored pattern keeps
	reselectionRate                         = 0.25 // of the sweeps in which a block selects its columns again
	fitNanoseconds                          = 3    // for each column and axis, and twice more
)

func (c *Cloud) estimateRowNanoseconds(columnCount int, single bool) float64 {
	pair := c.Kernels.PairCost * (pairNanoseconds + pairNanosecondsPerAxis*float64(c.rows.D))
	if !single {
		pair *= doubleCostRatio
	}
	return rowNanoseconds + pair*float64(roundUp(columnCount, kernel.Panel))
}

func (c *Cloud) estimateDenseNanoseconds(single bool) float64 {
	return float64(c.rows.Len()) * c.estimateRowNanoseconds(c.columns.Len(), single)
}

func (c *Cloud) estimateBlockNanoseconds(rowCount, candidateCount, columnCount int, single bool) float64 {
	selection := candidateNanoseconds*float64(candidateCount*(c.rows.D+1)) + gatherNanoseconds*float64(columnCount*(c.rows.D+3))
	return blockNanoseconds + selection + float64(roundUp(rowCount, kernel.Rows))*c.estimateRowNanoseconds(columnCount, single)
}

func estimateFitNanoseconds(columns *Points) float64 {
	return fitNanoseconds * float64(columns.Len()*(columns.D+2))
}

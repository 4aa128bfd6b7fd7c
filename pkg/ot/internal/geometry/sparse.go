package geometry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A node of the rows' tree is one block if it has at most maxBlockRows rows and its half width
	// is at most blockWidthRatio of the kernel's radius. The cost is flat from 0.25 to 0.5.
	maxBlockRows       = 256
	blockWidthRatio    = 0.35
	kernelRadiusSquare = 20 // in ε: the kernel is 2·10⁻⁹ there
	probeCount         = 12 // blocks from which the time of a pass is estimated
)

// A sparseLayout pairs each block of rows with only the columns that can matter to it. A bound on
// the scores proves that the others hold at most the pass's truncation of each row's mass.
type sparseLayout struct {
	*Cloud
	pass
	bounds      scoreBounds
	rowBoxes    *boxes
	blocks      []int32 // nodes of the rows' tree
	patternEps  float64 // for which the blocks were formed
	patterns    patternCache
	aggregates  [][]Edge // by block, from the last sweep
	workers     []*sparseWorker
	errorBounds []float64 // by task
}

// A sparseWorker is the buffers of one thread.
type sparseWorker struct {
	selection
	masses []float64 // that the block sent to each of its columns
	single *block[float32]
	double *block[float64]
}

func newSparseLayout(c *Cloud) *sparseLayout {
	return &sparseLayout{
		Cloud: c, bounds: scoreBounds{boxes: c.columns.getBoxes(), columns: c.columns},
		rowBoxes: c.rows.getBoxes(), workers: make([]*sparseWorker, c.Threads),
	}
}

func (l *sparseLayout) loadPass(p pass) {
	isSameKernel := p.eps == l.eps && p.unweighted == l.unweighted && (p.isRough || p.eps == l.patternEps)
	isNarrower := p.isRough && !l.unweighted && p.eps < l.eps && p.eps*maxPatternNarrowing > l.patternEps
	l.pass = p
	l.bounds.fitPotential(l.Env, p.g)
	if !isSameKernel && !isNarrower {
		l.patternEps = p.eps
		radius := 0.0
		if !p.unweighted {
			radius = math.Sqrt(kernelRadiusSquare * p.eps)
		}
		l.blocks = l.blocks[:0]
		l.appendBlocks(0, blockWidthRatio*radius)
		l.patterns.resetPatterns(len(l.blocks))
		l.aggregates = make([][]Edge, len(l.blocks))
	}
	l.patterns.measureChange(l.columns, p.eps, p.g)
}

func (l *sparseLayout) appendBlocks(index int32, maxHalfWidth float64) {
	n := l.rows.nodes[index]
	if _, halfWidth := l.rowBoxes.getBox(index); n.right == 0 || n.getCount() <= maxBlockRows && slices.Max(halfWidth) <= maxHalfWidth {
		l.blocks = append(l.blocks, index)
		return
	}
	l.appendBlocks(index+1, maxHalfWidth)
	l.appendBlocks(n.right, maxHalfWidth)
}

// estimateNanoseconds returns the time of the loaded pass, from the blocks of a few evenly spaced rows.
func (l *sparseLayout) estimateNanoseconds() float64 {
	w, perRow := l.getWorker(0), 0.0
	count := min(probeCount, 2+len(l.blocks)/leafSize)
	for k := range count {
		row := int32((2*k + 1) * l.rows.Len() / (2 * count))
		position, _ := slices.BinarySearchFunc(l.blocks, row, func(index, row int32) int { return int(l.rows.nodes[index].end - 1 - row) })
		index := l.blocks[position]
		l.selectColumns(&w.selection, index)
		single, _, _ := l.choosePrecision(&w.selection, index)
		rowCount := l.rows.nodes[index].getCount()
		nanoseconds := l.estimateBlockNanoseconds(rowCount, w.candidateCount, len(w.index), single)
		if l.isSweep {
			reused := l.estimateBlockNanoseconds(rowCount, 0, int(float64(len(w.index))*patternFraction), single)
			nanoseconds = reselectionRate*nanoseconds + (1-reselectionRate)*reused
		}
		perRow += nanoseconds / float64(rowCount*count)
	}
	return estimateFitNanoseconds(l.columns) + perRow*float64(l.rows.Len())
}

func (l *sparseLayout) setTaskCount(nanoseconds float64) {
	l.errorBounds = resizeBuffer(l.errorBounds, CountTasks(nanoseconds, len(l.blocks)))
}

func (l *sparseLayout) getTaskCount() int { return len(l.errorBounds) }

// getErrorBound claims no less than the truncation for a rough pass, so that no solve ends on one.
func (l *sparseLayout) getErrorBound() float64 {
	if l.isRough {
		return max(floats.Sum(l.errorBounds), l.truncation)
	}
	return floats.Sum(l.errorBounds)
}

func (l *sparseLayout) getWorker(worker int) *sparseWorker {
	if l.workers[worker] == nil {
		l.workers[worker] = &sparseWorker{single: newBlock(l.Cloud, &l.Kernels.Single), double: newBlock(l.Cloud, &l.Kernels.Double)}
	}
	return l.workers[worker]
}

func (l *sparseLayout) visitBlocks(worker, task int, visit func(loadedBlock)) {
	w, taskCount, errorBound := l.getWorker(worker), len(l.errorBounds), 0.0
	for position := task * len(l.blocks) / taskCount; position < (task+1)*len(l.blocks)/taskCount && l.Err() == nil; position++ {
		s, index, stored := &w.selection, l.blocks[position], &l.patterns.byBlock[position]
		isReused := l.reusePattern(s, stored, index)
		if !isReused {
			l.selectColumns(s, index)
		}
		single, form, roundoff := l.choosePrecision(s, index)
		errorBound += l.rowBoxes.mass[index] * (roundoff + s.skipped)
		var b loadedBlock
		if single {
			b = loadBlock(w.single, l, s, index, form)
		} else {
			b = loadBlock(w.double, l, s, index, form)
		}
		visit(b)
		if l.isSweep {
			w.masses = b.appendColumnMasses(w.masses[:0])
			if !isReused {
				l.storePattern(stored, s, index, w.masses)
			}
			l.aggregateBlock(position, s.index, w.masses)
		}
	}
	l.errorBounds[task] = errorBound
}

package geometry

import "math"

// A selection is the columns of one block.
type selection struct {
	reference      int     // the column that the block's centre is sent to
	leaves         []int32 // the candidates
	candidateCount int
	index          []int32
	skipped        float64 // bounds the fraction of the rows' mass in the other columns
	reach          float64 // bounds how much a difference of two scores changes within the block
	maxSquare      float64 // the largest squared distance from the reference
}

// selectColumns finds the columns of a block. A row's sum is at least the reference's term, so a
// column whose score is lower by ε·log(1/(τ·b_reference)) holds at most τ·b_j of the row's mass.
func (l *sparseLayout) selectColumns(s *selection, index int32) {
	centre, halfWidth := l.rowBoxes.getBox(index)
	best := bestColumn{x: centre, score: math.Inf(-1)}
	if !l.unweighted {
		best.weightScale = l.eps * math.Ln2
	}
	l.bounds.searchBest(0, &best)
	s.reference, s.leaves, s.candidateCount = best.index, s.leaves[:0], 0
	s.skipped = l.truncation
	if l.isSweep {
		if l.Tolerance < l.accuracy && l.accuracy <= lookaheadRatio*l.Tolerance {
			s.skipped *= l.Tolerance / l.accuracy
		}
		s.skipped /= 2 * patternMargin
	}
	threshold := l.getThreshold(index, s.reference, s.skipped)
	mass := l.appendLeaves(s, 0, centre, halfWidth, threshold)
	if !l.unweighted { // the candidates' half of the truncation is spread over their mass alone
		threshold = min(threshold-l.eps*math.Log(mass), 0)
	}
	l.filterCandidates(s, centre, halfWidth, threshold)
}

// getThreshold returns the score, relative to the reference's, below which a column is skipped.
func (l *sparseLayout) getThreshold(index int32, reference int, skipped float64) float64 {
	if !l.unweighted {
		return l.eps * math.Log(skipped/2*l.columns.Weights[reference])
	}
	if l.isMinimum() {
		return 0
	}
	n, threshold := l.rows.nodes[index], math.Inf(1)
	for i := int(n.first); i < int(n.end); i++ {
		cost := l.GetCost(i, reference)
		threshold = min(threshold, cost-l.f[i]-l.g[reference]-boundRoundoff*(cost+math.Abs(l.f[i])))
	}
	return min(threshold, 0)
}

// appendLeaves adds the leaves below a node that the bound cannot exclude, and returns their mass.
func (l *sparseLayout) appendLeaves(s *selection, index int32, centre, halfWidth []float64, threshold float64) (mass float64) {
	n := l.columns.nodes[index]
	holdsReference := int(n.first) <= s.reference && s.reference < int(n.end)
	if !holdsReference && l.bounds.boundScoreExcess(index, centre, halfWidth, s.reference) < threshold {
		return 0
	}
	if n.right == 0 {
		s.leaves = append(s.leaves, index)
		s.candidateCount += n.getCount()
		return l.bounds.mass[index]
	}
	mass = l.appendLeaves(s, index+1, centre, halfWidth, threshold)
	return mass + l.appendLeaves(s, n.right, centre, halfWidth, threshold)
}

// filterCandidates keeps the columns whose score reaches the threshold somewhere in the box. The
// difference of two scores is linear in the row, so that test is exact.
func (l *sparseLayout) filterCandidates(s *selection, centre, halfWidth []float64, threshold float64) {
	d, origin, potential := l.columns.D, l.columns.At(s.reference), l.g[s.reference]
	var axes [maxSparseDimension]filterAxis
	for k, y := range origin {
		axes[k] = filterAxis{y, 2 * (centre[k] - y), 2 * halfWidth[k] * (1 + boundRoundoff)}
	}
	threshold -= boundRoundoff * (math.Abs(potential) + ComputeSquaredDistance(centre, origin))
	s.index = resizeBuffer(s.index, s.candidateCount)
	count := 0
	for _, leaf := range s.leaves {
		n := l.columns.nodes[leaf]
		count += filterLeaf(s.index[count:], l.columns.X[int(n.first)*d:], l.g[n.first:n.end], axes[:d], n.first, potential, threshold)
	}
	s.index = s.index[:count]
	s.reach, s.maxSquare = 0, 0
	for k := range origin { // from the candidates' boxes
		gap := 0.0
		for _, leaf := range s.leaves {
			if v := math.Abs(l.bounds.centre[int(leaf)*d+k]-origin[k]) + l.bounds.halfWidth[int(leaf)*d+k]; v > gap {
				gap = v
			}
		}
		s.reach += gap * axes[k].width
		s.maxSquare += gap * gap
	}
}

// A filterAxis has the reference's coordinate, twice the offset of the block's centre from it, and the block's width.
type filterAxis struct{ origin, offset, width float64 }

// filterLeaf writes the index of each column that passes, and returns their number.
func filterLeaf(index []int32, x, g []float64, axes []filterAxis, first int32, potential, threshold float64) (count int) {
	for j, v := range g {
		excess, reach := v-potential, 0.0
		y := x[j*len(axes):][:len(axes)]
		for k := range axes {
			axis := &axes[k]
			gap := y[k] - axis.origin
			excess += gap * (axis.offset - gap)
			reach += math.Abs(gap) * axis.width
		}
		index[count] = first + int32(j)
		count += countTrue(excess+reach >= threshold)
	}
	return count
}

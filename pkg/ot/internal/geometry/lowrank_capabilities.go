package geometry

// The optional interfaces of a LowRank. Most are the cloud's, so that a solve that converges
// slowly, or has fallen back, keeps every accelerator that it would have had on the cloud.

// Coarsen implements [Coarsener]. The coarse problem is dense, so its size follows the rank and not the number of points.
func (l *LowRank) Coarsen() (coarse Geometry, prolongation Transposer) {
	if l.basis == nil || l.cloud.rows.Len() < minSubsampledPoints {
		return l.cloud.Coarsen()
	}
	maxCount := max(minSubsampledPoints, coarsePointsRatio*l.basis.getRank())
	rows, columns := l.cloud.rows.getSubsample().getSmallSubsample(maxCount), l.cloud.columns.getSubsample().getSmallSubsample(maxCount)
	return NewCloud(l.Env, rows, columns), NewCloud(l.Env, l.cloud.columns, rows)
}

// Transpose implements [Transposer].
func (l *LowRank) Transpose() Geometry { return NewLowRank(l.cloud.Transpose().(*Cloud)) }

// SampleRows implements [Sampler].
func (l *LowRank) SampleRows(eps float64, f, g []float64, perRow int, seed uint64) []Edge {
	return l.cloud.SampleRows(eps, f, g, perRow, seed)
}

// ComputeRowEntropy implements [Sampler].
func (l *LowRank) ComputeRowEntropy(eps float64, g []float64) float64 {
	return l.cloud.ComputeRowEntropy(eps, g)
}

// EstimateSweepNanoseconds implements [Sampler].
func (l *LowRank) EstimateSweepNanoseconds() float64 {
	if l.basis == nil {
		return l.cloud.EstimateSweepNanoseconds()
	}
	return 2 * l.estimateSoftminNanoseconds(l.cloud.rows.Len()+l.cloud.columns.Len(), l.basis.getRank())
}

// GetMarginal implements [MarginalReporter]. It returns nil after a low-rank sweep.
func (l *LowRank) GetMarginal() []float64 {
	if !l.isFallback {
		return nil
	}
	return l.cloud.GetMarginal()
}

// GetAggregatedPlan implements [Aggregator].
func (l *LowRank) GetAggregatedPlan() *AggregatedPlan {
	if !l.isFallback {
		return nil
	}
	return l.cloud.GetAggregatedPlan()
}

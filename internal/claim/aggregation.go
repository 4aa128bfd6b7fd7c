package claim

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
)

// getAggregatedObservations returns, for each group of points that average joins, the mean of their
// means, divided by the same mean for the estimator relative_to.
func (c *comparisonKeys) getAggregatedObservations(input Input, series table.Series, limits []limit) (observations []observation, err error) {
	baselinePoints, err := c.selectBaselinePoints(input, limits)
	if err != nil {
		return nil, err
	}
	for _, group := range c.groupAveragedPoints(series.Points) {
		sum, baselineSum := 0.0, 0.0
		rows := &table.Table{Columns: group[0].Rows.Columns}
		for _, point := range group {
			baseline, err := c.findBaselineMean(point, baselinePoints)
			if err != nil {
				return nil, err
			}
			sum += point.Mean
			baselineSum += baseline
			rows.Rows = append(rows.Rows, point.Rows.Rows...)
		}
		observations = append(observations, observation{sum / baselineSum, rows})
	}
	return observations, nil
}

// selectBaselinePoints returns the points of the estimator relative_to under the claim's other conditions.
func (c *comparisonKeys) selectBaselinePoints(input Input, limits []limit) (points []table.Point, err error) {
	if c.RelativeTo == "" {
		return nil, nil
	}
	view := c.View
	view.Estimator = []string{c.RelativeTo}
	if view.X == table.Lambda { // the baseline may have no λ
		view.From, view.To = 0, 0
	}
	all, err := c.selectSeriesOfView(input, view, limits)
	if err != nil {
		return nil, keyerror.Errorf("relative_to", "relative_to = %q: %v", c.RelativeTo, err)
	}
	for _, series := range all {
		points = append(points, series.Points...)
	}
	return points, nil
}

// groupAveragedPoints joins the points whose settings differ only in average, in what best chose,
// and in settings that some of them lack, such as the β of one family.
func (c *comparisonKeys) groupAveragedPoints(points []table.Point) (groups [][]table.Point) {
	if c.Average == "" || len(points) == 0 {
		return slices.Collect(slices.Chunk(points, 1))
	}
	settings := slices.DeleteFunc(points[0].Rows.Settings(), func(column string) bool {
		isDerivedLambda := column == table.Lambda && !slices.ContainsFunc(points, func(p table.Point) bool { return p.Rows.At(0, table.LambdaRule).Empty() })
		isSometimesAbsent := slices.ContainsFunc(points, func(p table.Point) bool { return p.Rows.At(0, column).Empty() })
		return column == c.Average || column == c.Best || isDerivedLambda || isSometimesAbsent
	})
	groupIndices := map[string]int{}
	for _, point := range points {
		key := point.Rows.Keys(settings...)(0)
		if _, exists := groupIndices[key]; !exists {
			groupIndices[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupIndices[key]] = append(groups[groupIndices[key]], point)
	}
	return groups
}

// findBaselineMean returns the mean of the baseline with the point's settings: 1 without relative_to,
// and NaN if there is none. Among several, it prefers the point's λ, and then its sweep.
func (c *comparisonKeys) findBaselineMean(point table.Point, baselinePoints []table.Point) (float64, error) {
	if c.RelativeTo == "" {
		return 1, nil
	}
	filterMatches := func(candidates []table.Point, columns ...string) []table.Point {
		key := point.Rows.Keys(columns...)(0)
		return slices.DeleteFunc(slices.Clone(candidates), func(p table.Point) bool { return p.Rows.Keys(columns...)(0) != key })
	}
	optional := []string{table.Lambda, table.LambdaRule, table.Sweep}
	candidates := filterMatches(baselinePoints, slices.DeleteFunc(point.Rows.Settings(), func(column string) bool {
		return column == table.Estimator || column == c.Best || slices.Contains(optional, column)
	})...)
	for _, column := range optional {
		if preferred := filterMatches(candidates, column); len(preferred) > 0 {
			candidates = preferred
		}
	}
	if len(candidates) == 0 {
		return math.NaN(), nil
	}
	if len(candidates) > 1 {
		return 0, keyerror.Errorf("relative_to", "%s has %d rows for one selected setting; choose one with sweep, where or best", c.RelativeTo, len(candidates))
	}
	return candidates[0].Mean, nil
}

package figure

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/table"
)

// selectSeries sets d.rows, and returns the mean of y against x.
func (d *drawing) selectSeries() (all []table.Series, err error) {
	if d.rows, err = d.panel.Table(d.results); err != nil {
		return nil, err
	}
	return d.panel.GetSeries(d.rows, d.panel.X, d.panel.Y)
}

// drawSeries draws the Mean and SD of each point. Series that differ only in the seed become
// their median and range, unless the panel is by seed.
func (d *drawing) drawSeries(all []table.Series) {
	if ignoresEstimator(d.panel.Y) {
		all = removeEstimators(all)
	}
	d.groups = table.GroupBySeed(all)
	if slices.Contains(d.panel.By, table.Seed) {
		d.groups = slices.Collect(slices.Chunk(all, 1))
	}
	styles := newStyleSet(d.spec, d.groups)
	styles.omitsEstimators = !styles.hasManyEstimators && len(d.rows.Groups(table.Estimator)) > 1
	for index, group := range d.groups {
		series := chart.Series{Label: styles.getLabel(index), Style: styles.getStyle(index), Points: summarizeGroup(group)}
		if d.isLevel(series.Points[0].X) {
			d.extendLevel(&series)
		}
		d.chart.Series = append(d.chart.Series, series)
		if len(group) > 1 {
			d.addNote(fmt.Sprintf("Median and range over %d seeds.", len(group)))
		}
		if slices.ContainsFunc(group, func(series table.Series) bool { return series.MissingCount > 0 }) {
			d.addNote("Rows without a value are left out.")
		}
	}
	d.chart.X = chart.Axis{Label: formatName(d.panel.X), Log: prefersLogScale(d.panel.X) && d.getMinimum(getX) > 0}
	d.addBestNotes("Ringed")
}

// hasSeedSummary reports whether the bars are ranges over seeds.
func (d *drawing) hasSeedSummary() bool {
	return slices.ContainsFunc(d.groups, func(group []table.Series) bool { return len(group) > 1 })
}

// summarizeGroup returns the points of one series with their SD, or the median and range of several.
func summarizeGroup(group []table.Series) (points []chart.Point) {
	if len(group) == 1 {
		for _, point := range group[0].Points {
			points = append(points, chart.Point{X: point.X, Y: point.Mean, Below: point.SD, Above: point.SD, Ringed: point.AtEdge})
		}
		return points
	}
	means, isAtEdge := map[float64][]float64{}, map[float64]bool{}
	for _, series := range group {
		for _, point := range series.Points {
			means[point.X] = append(means[point.X], point.Mean)
			isAtEdge[point.X] = isAtEdge[point.X] || point.AtEdge
		}
	}
	for _, x := range slices.Sorted(maps.Keys(means)) {
		median := computeMedian(means[x])
		points = append(points, chart.Point{X: x, Y: median, Below: median - slices.Min(means[x]), Above: slices.Max(means[x]) - median, Ringed: isAtEdge[x]})
	}
	return points
}

// computeMedian averages the two middle values of an even count, which gonum's Quantile does not.
func computeMedian(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// isLevel reports whether x is the absent λ of an estimator that has none.
func (d *drawing) isLevel(x float64) bool { return d.panel.X == table.Lambda && x == 0 }

// extendLevel turns a point without a λ into a horizontal line over the λ of the other rows.
func (d *drawing) extendLevel(series *chart.Series) {
	lambdas := slices.DeleteFunc(d.rows.Numbers(table.Lambda), d.isLevel)
	if len(lambdas) == 0 {
		return
	}
	first, last := series.Points[0], series.Points[0]
	first.X, last.X = slices.Min(lambdas), slices.Max(lambdas)
	series.Points = []chart.Point{first, last}
	if first.X < last.X {
		series.Marker = chart.NoMarker
	}
}

func getX(point chart.Point) float64 { return point.X }
func getY(point chart.Point) float64 { return point.Y }

// getMinimum returns the least coordinate of the points drawn so far.
func (d *drawing) getMinimum(getCoordinate func(chart.Point) float64) float64 {
	minimum := math.Inf(1)
	for _, series := range d.chart.Series {
		for _, point := range series.Points {
			if value := getCoordinate(point); value < minimum {
				minimum = value
			}
		}
	}
	return minimum
}

// addBestNotes says what chose the best value, and what the mark of one at the edge of its range is.
func (d *drawing) addBestNotes(mark string) {
	if d.panel.Best == "" {
		return
	}
	criterion := d.panel.GetBestCriterion(d.panel.Y)
	note := fmt.Sprintf("The best %s has the least mean %s", formatName(d.panel.Best), formatName(criterion))
	if column, _ := experiments.GetColumn(criterion); column.IsError {
		note += ", which needs the truth"
	}
	d.addNote(note + ".")
	for _, series := range slices.Concat(d.groups...) {
		if slices.ContainsFunc(series.Points, func(point table.Point) bool { return point.AtEdge }) {
			d.addNote(mark + ": the best value is at the edge of its range.")
		}
	}
}

// ignoresEstimator reports whether a column or formula has only properties of the measures and settings.
func ignoresEstimator(quantity string) bool {
	parsed, _ := formula.Parse(quantity) // the selection has reported any error
	hasResult := false
	for _, name := range parsed.GetVariables() {
		column, _ := experiments.GetColumn(name)
		if _, isAxis := experiments.GetAxis(name); !column.IgnoresEstimator && !isAxis {
			return false
		}
		hasResult = hasResult || column.IgnoresEstimator
	}
	return hasResult
}

// removeEstimators takes the estimator out of each key, and keeps the first series of those that then have the same one.
func removeEstimators(all []table.Series) (distinct []table.Series) {
	for _, series := range all {
		series.Key = series.RemoveColumn(table.Estimator)
		if !slices.ContainsFunc(distinct, func(other table.Series) bool { return other.IsEqual(series.Key) }) {
			distinct = append(distinct, series)
		}
	}
	return distinct
}

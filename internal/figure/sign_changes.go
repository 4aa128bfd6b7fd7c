package figure

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{annotationStage, []string{spec.MeanPanel}, drawSignChanges}) }

// drawSignChanges puts a cross on the curve of an absolute error wherever its signed mean changes sign.
func drawSignChanges(d *drawing) error {
	if column, _ := experiments.GetColumn(d.panel.Y); column.SignedFormula == "" {
		return nil
	}
	if d.hasSeedSummary() { // each seed has its own position
		if slices.ContainsFunc(slices.Concat(d.groups...), func(series table.Series) bool { return claim.HasSignChange(series, d.panel.Y) }) {
			d.addNote("The error changes sign along some curves, where a dip is no gain in accuracy.")
		}
		return nil
	}
	seriesCount := len(d.chart.Series)
	for index, group := range d.groups {
		crosses := chart.Series{Color: d.chart.Series[index].Color, Line: chart.NoLine, Marker: chart.Cross}
		for _, span := range findSignChanges(group[0].Points, d.panel.Y) {
			a, b := span[(len(span)-1)/2], span[len(span)/2]
			crosses.Points = append(crosses.Points, chart.Point{X: getMidpoint(d.chart.X, a.X, b.X), Y: getMidpoint(d.chart.Y, a.Mean, b.Mean)})
		}
		if len(crosses.Points) > 0 {
			d.chart.Series = append(d.chart.Series, crosses)
		}
	}
	if len(d.chart.Series) > seriesCount {
		d.chart.Series = append(d.chart.Series, chart.Series{Label: "the error changes sign", Color: chart.Grey, Line: chart.NoLine, Marker: chart.Cross})
	}
	return nil
}

func getMidpoint(axis chart.Axis, a, b float64) float64 {
	if axis.Log {
		return math.Sqrt(a * b)
	}
	return (a + b) / 2
}

// findSignChanges returns each shortest run of points whose ends have significant errors of opposite signs.
func findSignChanges(points []table.Point, y string) (spans [][]table.Point) {
	hasChange := func(start, end int) bool { return claim.HasSignChange(table.Series{Points: points[start : end+1]}, y) }
	if !hasChange(0, len(points)-1) {
		return nil
	}
	for start, end := 0, 1; end < len(points); end++ {
		if !hasChange(start, end) {
			continue
		}
		for hasChange(start+1, end) {
			start++
		}
		spans = append(spans, points[start:end+1])
		start = end
	}
	return spans
}

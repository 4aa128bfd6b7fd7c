package figure

import (
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{dataStage, []string{spec.FrontierPanel}, drawFrontier}) }

// binsPerDecade is the resolution of a frontier in x.
const binsPerDecade = 5

// GetFrontier returns, for each series, the setting with the least mean x, and for each logarithmic bin
// of x the one that reaches it with the least mean y. Each point's Rows are those of its setting.
func GetFrontier(p spec.Panel, r table.Results) ([]table.Series, error) {
	rows, err := p.Table(r)
	if err != nil {
		return nil, err
	}
	all, err := p.GetSeriesOfSettings(rows, p.X, p.Y)
	for index := range all {
		all[index].Points = selectFrontierPoints(all[index].Points)
	}
	all = slices.DeleteFunc(all, func(series table.Series) bool { return len(series.Points) == 0 })
	if err == nil && len(all) == 0 {
		err = keyerror.Errorf("x", "none of the selected rows has numbers in both %s and %s; choose other columns or other rows", p.X, p.Y)
	}
	return all, err
}

// selectFrontierPoints needs the points in order of x.
func selectFrontierPoints(points []table.Point) (frontier []table.Point) {
	getBin := func(point table.Point) float64 { return math.Ceil(binsPerDecade * math.Log10(point.X)) }
	for _, point := range points {
		last := len(frontier) - 1
		if math.IsNaN(point.X) || last >= 0 && point.Mean >= frontier[last].Mean {
			continue
		}
		if last > 0 && getBin(point) == getBin(frontier[last]) {
			frontier = frontier[:last]
		}
		frontier = append(frontier, point)
	}
	return frontier
}

// drawFrontier draws the least y that reaches each x, and tags each point with its size and λ.
func drawFrontier(d *drawing) error {
	all, err := GetFrontier(d.panel, d.results)
	if err != nil {
		return err
	}
	if d.rows, err = d.panel.Table(d.results); err != nil {
		return err
	}
	d.chart.X = chart.Axis{Label: formatName(d.panel.X), Log: true}
	d.chart.Y = chart.Axis{Label: "least " + formatName(d.panel.Y), Log: true}
	d.addNote("Beside each point: its " + formatName(table.Size) + " and " + formatName(table.Lambda) + ".")
	d.groups = slices.Collect(slices.Chunk(all, 1))
	styles := newStyleSet(d.spec, d.groups)
	for index, series := range all {
		line := chart.Series{Label: styles.getLabel(index), Style: styles.getStyle(index)}
		for _, point := range series.Points {
			line.Points = append(line.Points, chart.Point{X: point.X, Y: point.Mean, Tag: formatTag(point.Rows)})
		}
		// Only the most accurate point says how far an estimator gets, which the grid may have limited.
		if d.isAtLambdaEdge(series.Points[0].Rows) {
			line.Points[0].Ringed = true
			d.addNote("Ringed: the curve ends at the edge of the range of " + formatName(table.Lambda) + ".")
		}
		d.chart.Series = append(d.chart.Series, line)
	}
	return nil
}

func formatTag(rows *table.Table) string {
	parts := []string{rows.At(0, table.Size).String()}
	if lambda, _ := table.MeanSD(rows.Numbers(table.Lambda)); lambda > 0 {
		parts = append(parts, chart.FormatNumber(lambda))
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

// isAtLambdaEdge reports whether the rows have the least or the greatest of several given values of λ.
func (d *drawing) isAtLambdaEdge(rows *table.Table) bool {
	given := d.rows.Filter(func(row int) bool {
		return d.rows.At(row, table.Lambda).Number > 0 && d.rows.At(row, table.LambdaRule).Empty()
	}).Numbers(table.Lambda)
	lambda := rows.At(0, table.Lambda).Number
	return len(given) > 0 && slices.Min(given) < slices.Max(given) && (lambda == slices.Min(given) || lambda == slices.Max(given))
}

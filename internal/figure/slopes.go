package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/rate"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{dataStage, []string{spec.SlopePanel}, drawSlopes}) }

// drawSlopes draws the fitted exponent of n against x, with its interval.
func drawSlopes(d *drawing) (err error) {
	p := d.panel
	if d.rows, err = p.Table(d.results); err != nil {
		return err
	}
	if err := d.rows.RequireColumns("x", p.X); err != nil {
		return err
	}
	sizes := d.rows.Numbers(table.Size)
	inRange := d.rows.Filter(func(row int) bool { return p.InRange(sizes[row]) })
	if inRange.Len() == 0 {
		return keyerror.Errorf("from", "no selected row has an n between from and to; widen the range")
	}
	p.By = append(slices.Clone(p.By), p.X)
	alongSize, err := p.GetSeries(inRange, table.Size, p.Y)
	if err != nil {
		return err
	}
	var all []table.Series
	for _, series := range alongSize {
		key := series.RemoveColumn(p.X)
		index := slices.IndexFunc(all, func(other table.Series) bool { return other.IsEqual(key) })
		if index < 0 {
			index = len(all)
			all = append(all, table.Series{Key: key})
		}
		fit := fitSeries(series, p.Y)
		all[index].Points = append(all[index].Points, table.Point{
			X: series.GetValue(p.X).Number, Mean: fit.Slope, SD: (fit.High - fit.Low) / 2, Rows: series.Points[0].Rows,
			AtEdge: slices.ContainsFunc(series.Points, func(point table.Point) bool { return point.AtEdge }),
		})
	}
	for _, series := range all {
		slices.SortStableFunc(series.Points, func(a, b table.Point) int { return cmp.Compare(a.X, b.X) })
	}
	d.drawSeries(all)
	d.chart.Y.Label = "exponent of " + formatName(table.Size) + " in the " + formatName(p.Y)
	if !d.hasSeedSummary() {
		d.addNote("Bars: 95% interval.")
	}
	d.addFitRangeNote()
	return nil
}

// fitSeries fits a power of x to |mean y|, as a rate claim does.
func fitSeries(series table.Series, y string) rate.Fit {
	var points []rate.Point
	for _, point := range series.Points {
		values := point.Rows.Numbers(y)
		for index := range values {
			values[index] *= math.Copysign(1, point.Mean)
		}
		points = append(points, rate.Point{X: point.X, Values: values})
	}
	return rate.FitPowerLaw(points)
}

func (d *drawing) addFitRangeNote() {
	note := ""
	if d.panel.From != 0 {
		note += " from " + chart.FormatNumber(d.panel.From)
	}
	if d.panel.To != 0 {
		note += " up to " + chart.FormatNumber(d.panel.To)
	} else if note != "" {
		note += " on"
	}
	if note != "" {
		d.addNote("Slopes are fitted" + note + ".")
	}
}

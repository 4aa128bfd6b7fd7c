package figure

import (
	"slices"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{formulaStage, nil, drawOverlays}) }

const overlayKey = "overlay"

// drawOverlays draws each formula over the rows of each series. Equal curves are drawn once, in grey
// if there is no other, and else in the colour of their series.
func drawOverlays(d *drawing) error {
	for overlayIndex, overlay := range d.panel.Overlay {
		entry := chart.Series{Label: formatFormula(overlay.String()), Style: getFormulaStyle(len(d.panel.Guide) + overlayIndex)}
		if len(d.panel.OverlayLabel) > 0 {
			entry.Label = d.panel.OverlayLabel[overlayIndex]
		}
		var lines []chart.Series
		for index := range d.groups {
			points, err := d.evaluateOverlay(overlay, index)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(lines, func(line chart.Series) bool { return containsPoints(line.Points, points) }) && len(points) > 0 {
				lines = append(lines, chart.Series{Points: points, Color: d.chart.Series[index].Color, Line: entry.Line})
			}
		}
		if len(lines) == 1 {
			entry.Points, lines = lines[0].Points, nil
		}
		d.chart.Series = append(append(d.chart.Series, entry), lines...)
	}
	return nil
}

// evaluateOverlay returns the mean of the formula at each point of the series at an index.
func (d *drawing) evaluateOverlay(overlay formula.Formula, index int) ([]chart.Point, error) {
	if d.panel.GetType() == spec.CurvePanel {
		return evaluateAlongCurve(overlay, d.groups[index][0].Points[0].Rows, d.chart.Series[index].Points)
	}
	var group []table.Series
	for _, series := range d.groups[index] {
		var evaluated table.Series
		for _, point := range series.Points {
			values, err := spec.EvaluateColumn(overlay, overlayKey, point.Rows)
			if err != nil {
				return nil, err
			}
			lacksLambda := point.Rows.At(0, table.Lambda).Number == 0 && slices.Contains(overlay.GetVariables(), table.Lambda)
			if mean, _ := table.MeanSD(values); !d.isLevel(point.X) && !lacksLambda {
				evaluated.Points = append(evaluated.Points, table.Point{X: point.X, Mean: mean})
			}
		}
		group = append(group, evaluated)
	}
	return summarizeGroup(group), nil
}

// evaluateAlongCurve evaluates the formula on the first of the rows, with the x of each point.
func evaluateAlongCurve(overlay formula.Formula, rows *table.Table, curve []chart.Point) ([]chart.Point, error) {
	repeated := &table.Table{Columns: rows.Columns, Rows: slices.Repeat(rows.Rows[:1], len(curve))}
	values, err := spec.EvaluateColumn(overlay, overlayKey, repeated.With(curveXColumn, func(row int) float64 { return curve[row].X }))
	points := make([]chart.Point, len(values))
	for index, value := range values {
		points[index] = chart.Point{X: curve[index].X, Y: value}
	}
	return points, err
}

// containsPoints reports whether the line passes through all the points, up to round-off.
func containsPoints(line, points []chart.Point) bool {
	values := map[float64]float64{}
	for _, point := range line {
		values[point.X] = point.Y
	}
	return !slices.ContainsFunc(points, func(point chart.Point) bool {
		value, ok := values[point.X]
		return !ok || !scalar.EqualWithinRel(value, point.Y, table.MatchTolerance)
	})
}

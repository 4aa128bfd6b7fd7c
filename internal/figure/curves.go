package figure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/suggest"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{dataStage, []string{spec.CurvePanel}, drawCurves}) }

// The columns of curves.csv that hold a point. The first is also a variable of an overlay.
const curveXColumn, curveValueColumn = "x", "value"

// The values of the key style.
const stepsStyle, pointsStyle = "steps", "points"

// edgeMark ends the label of a curve whose best value is at the edge of its range.
const edgeMark = "*"

// drawCurves draws kept curves of the first realization. A family of them is shaded from light to
// dark, and an exact curve is drawn once, in black, from the trial that has the most points.
func drawCurves(d *drawing) error {
	all, err := d.selectTrials()
	if err != nil {
		return err
	}
	d.chart = chart.Panel{X: chart.Axis{Label: chart.FormatItalic(curveXColumn)}, HasEqualUnits: d.panel.Style == pointsStyle}
	styles := newStyleSet(d.spec, slices.Collect(slices.Chunk(all, 1)))
	trialColumns := append(d.rows.Settings(), table.Realization)
	kept := indexCurves(d.results.Curves, trialColumns)
	for curveIndex, name := range d.panel.Curve {
		traits, _ := experiments.GetCurveTraits(name)
		var longest []chart.Point
		for index, series := range all {
			points := kept[name][series.Points[0].Rows.Keys(trialColumns...)(0)]
			if len(points) > len(longest) {
				longest = points
			}
			if points != nil && !traits.IsExact {
				line := d.styleCurve(styles, index, curveIndex, series.Points[0].AtEdge)
				line.Points = points
				d.addCurve(line, series)
			}
		}
		if longest == nil {
			return newMissingCurveError(name, slices.Sorted(maps.Keys(kept)))
		}
		if traits.IsExact {
			d.addCurve(chart.Series{Label: formatName(name), Points: longest, Line: chart.GetLine(curveIndex)}, all[0])
		}
	}
	d.addBestNotes(edgeMark)
	return nil
}

func (d *drawing) addCurve(line chart.Series, series table.Series) {
	d.chart.Series = append(d.chart.Series, line)
	d.groups = append(d.groups, []table.Series{series})
}

// selectTrials returns a series of one point for each member of the family, with the nearest to the limit last.
func (d *drawing) selectTrials() ([]table.Series, error) {
	if d.panel.Best != "" {
		d.panel.Y = cmp.Or(d.panel.Y, d.panel.BestBy, d.spec.Plan.GetDefaultQuantities()[0])
	}
	d.panel.X, d.panel.Y = table.Dimension, cmp.Or(d.panel.Y, experiments.EstimateColumn)
	all, err := d.selectSeries()
	if err != nil {
		return nil, err
	}
	if len(all[0].Points) > 1 {
		return nil, d.rows.RequireConstant(table.Dimension)
	}
	for _, column := range d.panel.By {
		if axis, _ := experiments.GetAxis(column); axis.Direction == experiments.Shrinks {
			slices.SortStableFunc(all, func(a, b table.Series) int { return cmp.Compare(b.GetValue(column).Number, a.GetValue(column).Number) })
		}
	}
	return all, nil
}

// indexCurves returns the points by the curve's name and the trial's key.
func indexCurves(curves *table.Table, trialColumns []string) map[string]map[string][]chart.Point {
	kept, getKey := map[string]map[string][]chart.Point{}, curves.Keys(trialColumns...)
	x, y := curves.Numbers(curveXColumn), curves.Numbers(curveValueColumn)
	for row := range x {
		name, key := curves.At(row, table.Curve).Text, getKey(row)
		if kept[name] == nil {
			kept[name] = map[string][]chart.Point{}
		}
		kept[name][key] = append(kept[name][key], chart.Point{X: x[row], Y: y[row]})
	}
	return kept
}

// styleCurve returns the label and style of the curve at curveIndex of the trial at index.
func (d *drawing) styleCurve(styles styleSet, index, curveIndex int, isAtEdge bool) chart.Series {
	const maxLabelledCurveCount = 2 // with more, the legend names the trials once
	name := d.panel.Curve[curveIndex]
	line := chart.Series{Label: styles.getLabel(index), Color: styles.getStyle(index).Color, Line: chart.GetLine(curveIndex), Steps: d.panel.Style == stepsStyle}
	if traits, _ := experiments.GetCurveTraits(name); !traits.DependsOnEstimator {
		line.Color = styles.getShade(getMeasureStyle(curveIndex).Color, index)
		line.Label = strings.TrimSuffix(formatName(name)+", "+styles.variants[index], ", ")
	}
	if isAtEdge {
		line.Label += edgeMark
	}
	if len(d.panel.Curve) > maxLabelledCurveCount && curveIndex > 0 {
		line.Label = ""
	}
	if d.panel.Style == pointsStyle {
		line.Line, line.Marker = chart.NoLine, chart.Dot
	}
	return line
}

func newMissingCurveError(name string, keptNames []string) error {
	hint := `add keep = ["potentials"] or the like to the sweep`
	if len(keptNames) > 0 && !slices.Contains(keptNames, name) {
		hint = suggest.Hint(name, keptNames)
	}
	return keyerror.Errorf("curve", "the selected trials keep no curve %q; %s", name, hint)
}

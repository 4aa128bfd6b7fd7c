package figure

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/rate"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{formulaStage, []string{spec.MeanPanel, spec.BestPanel}, drawGuides}) }

// Ratios of a guide's height to that of a series.
const (
	guideClearance = 1.35 // above the highest point
	touchingRatio  = 1.1  // a series that comes this close counts as crossed
)

// guidePointCount makes a power look smooth on axes that are not both logarithmic.
const guidePointCount = 64

// drawGuides draws each power of x a little above the series whose slope is nearest to it,
// and adds the fitted slopes to the legend.
func drawGuides(d *drawing) error {
	if len(d.panel.Guide) == 0 {
		return nil
	}
	fitted := make([][]chart.Point, len(d.groups))
	for index := range d.groups {
		fitted[index] = slices.DeleteFunc(slices.Clone(d.chart.Series[index].Points), func(point chart.Point) bool {
			return !d.panel.InRange(point.X) || point.X <= 0 || point.Y == 0 || point.Y < 0 && d.chart.Y.Log
		})
	}
	if legend := d.spec.Figure.Legend; legend != spec.LegendShared && legend != spec.LegendNone { // a slope belongs to one panel
		for index := range d.groups {
			d.addSlopeLabel(index)
		}
		d.addFitRangeNote()
	}
	for index, guide := range d.panel.Guide {
		if err := d.drawGuide(guide, getFormulaStyle(index), fitted); err != nil {
			return keyerror.Wrap("guide", err)
		}
	}
	return nil
}

// drawGuide draws a line for each value that the exponent takes among the series.
func (d *drawing) drawGuide(guide formula.Formula, style chart.Style, fitted [][]chart.Point) error {
	var exponents []float64
	pointsByExponent := map[float64][][]chart.Point{}
	nearestIndices, minGaps := map[float64]int{}, map[float64]float64{}
	for index, points := range fitted {
		exponent, err := guide.Evaluate(d.groups[index][0].Points[0].Rows.Variables(0))
		if err != nil {
			return err
		}
		if len(points) < 2 {
			continue
		}
		pointsByExponent[exponent] = append(pointsByExponent[exponent], points)
		first, last := points[0], points[len(points)-1]
		gap := math.Abs(rate.ComputeSlope([]float64{first.X, last.X}, []float64{math.Abs(first.Y), math.Abs(last.Y)}) - exponent)
		minGap, isKnown := minGaps[exponent]
		if !isKnown {
			exponents = append(exponents, exponent)
		}
		if !isKnown || gap < minGap {
			nearestIndices[exponent], minGaps[exponent] = index, gap
		}
	}
	label := formatName(d.panel.X) + chart.FormatSuperscript(formatExponent(guide.String()))
	for _, exponent := range exponents {
		own := fitted[nearestIndices[exponent]]
		coefficient := math.Copysign(getGuideCoefficient(own, pointsByExponent[exponent], exponent), own[0].Y)
		xs := []float64{own[0].X, own[len(own)-1].X}
		if !d.chart.X.Log || !d.chart.Y.Log {
			xs = floats.LogSpan(make([]float64, guidePointCount), xs[0], xs[1])
		}
		line := chart.Series{Label: label, Style: style}
		for _, x := range xs {
			line.Points = append(line.Points, chart.Point{X: x, Y: coefficient * math.Pow(x, exponent)})
		}
		d.chart.Series = append(d.chart.Series, line)
		label = ""
	}
	return nil
}

// getGuideCoefficient returns the c for which c·x^exponent runs above own, and above those of all that it would cross.
func getGuideCoefficient(own []chart.Point, all [][]chart.Point, exponent float64) float64 {
	getCoefficientRange := func(points []chart.Point) (low, high float64) {
		low = math.Inf(1)
		for _, point := range points {
			coefficient := math.Abs(point.Y) / math.Pow(point.X, exponent)
			low, high = min(low, coefficient), max(high, coefficient)
		}
		return low, high
	}
	_, ownHigh := getCoefficientRange(own)
	coefficient := guideClearance * ownHigh
	for _, points := range all {
		if low, high := getCoefficientRange(points); low < touchingRatio*coefficient {
			coefficient = max(coefficient, guideClearance*high)
		}
	}
	return coefficient
}

// addSlopeLabel adds the slope of a series, or the median over seeds, to its label. Where the data allow no
// rate, a note gives the reason in its place.
func (d *drawing) addSlopeLabel(index int) {
	label := &d.chart.Series[index].Label
	var slopes []float64
	for _, series := range d.groups[index] {
		series.Points = slices.DeleteFunc(slices.Clone(series.Points), func(point table.Point) bool { return !d.panel.InRange(point.X) })
		if len(series.Points) < 2 { // a level, or outside the range
			return
		}
		slope, obstacle := d.fitSlope(series)
		if obstacle != "" {
			d.addNote("No slope is given where " + obstacle + ".")
			return
		}
		slopes = append(slopes, slope)
	}
	text := "slope " + chart.ReplaceHyphens(strings.Replace(fmt.Sprintf("%.2f", computeMedian(slopes)), "-0.00", "0.00", 1))
	if *label != "" {
		text = *label + " (" + text + ")"
	}
	*label = text
}

// fitSlope returns the slope of a series, or the property for which a rate claim on it is inconclusive.
func (d *drawing) fitSlope(series table.Series) (slope float64, obstacle string) {
	column := d.panel.Y
	if d.panel.GetType() == spec.BestPanel {
		column = d.panel.Best
	}
	fit := fitSeries(series, column)
	switch {
	case len(series.Points) < claim.MinRatePointCount:
		return 0, fmt.Sprintf("the range has fewer than %d points", claim.MinRatePointCount)
	case series.MissingCount > 0:
		return 0, "values are missing"
	case slices.ContainsFunc(series.Points, func(point table.Point) bool { return point.AtEdge }):
		return 0, "a best value is at the edge of its range"
	case claim.HasSignChange(series, column):
		return 0, "the error changes sign"
	case math.IsNaN(fit.Slope) || math.IsNaN(fit.Low) || fit.IsNearZero:
		return 0, "a mean cannot be told from zero"
	}
	return fit.Slope, ""
}

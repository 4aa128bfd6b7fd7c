package figure

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { registerLayer(layer{referenceStage, []string{spec.MeanPanel}, drawReferenceValues}) }

const (
	referenceLabel       = "published"
	referenceMarkerScale = 1.8 // a hollow marker encloses a filled one at the same position
)

// drawReferenceValues draws published values as hollow markers, in the colour and shape of their series.
func drawReferenceValues(d *drawing) error {
	if d.panel.References == nil {
		return nil
	}
	var all []table.Series
	for _, group := range d.groups {
		all = append(all, mergeSeeds(group))
	}
	matches, err := d.panel.References.MatchSeries(d.panel.Selection, all, d.panel.X, d.panel.Y)
	if err != nil {
		return keyerror.Wrap(spec.ReferenceValuesKey, err)
	}
	styles := newStyleSet(d.spec, d.groups)
	for index, references := range matches {
		markers := chart.Series{Style: styles.getStyle(index)}
		markers.Line, markers.Fill, markers.MarkerScale = chart.NoLine, chart.Hollow, referenceMarkerScale
		for _, reference := range references {
			xs := []float64{reference.X}
			if math.IsNaN(reference.X) || d.isLevel(reference.X) { // at both ends of its series
				points := d.chart.Series[index].Points
				xs = []float64{points[0].X, points[len(points)-1].X}
			}
			for _, x := range slices.Compact(xs) {
				markers.Points = append(markers.Points, chart.Point{X: x, Y: reference.Value})
			}
		}
		if len(markers.Points) > 0 {
			d.chart.Series = append(d.chart.Series, markers)
		}
	}
	d.chart.Series = append(d.chart.Series, chart.Series{
		Label: referenceLabel, Color: chart.Grey, Line: chart.NoLine, Marker: chart.Circle, Fill: chart.Hollow, MarkerScale: referenceMarkerScale,
	})
	if d.panel.ReferenceNote != "" {
		d.addNote(d.panel.ReferenceNote)
	}
	return nil
}

// mergeSeeds returns a series with the points of all seeds, so that a value published for any of them matches.
func mergeSeeds(group []table.Series) table.Series {
	merged := table.Series{Key: group[0].Key}
	for _, series := range group {
		merged.Points = append(merged.Points, series.Points...)
	}
	return merged
}

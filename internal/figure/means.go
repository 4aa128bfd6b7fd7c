package figure

import (
	"fmt"
	"slices"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/spec"
)

func init() { registerLayer(layer{dataStage, []string{spec.MeanPanel}, drawMeans}) }

// drawMeans draws the mean of y against x, with one standard deviation of the realizations.
func drawMeans(d *drawing) error {
	all, err := d.selectSeries()
	if err != nil {
		return err
	}
	d.drawSeries(all)
	d.chart.Y = chart.Axis{Label: formatName(d.panel.Y), Log: d.needsLogY()}
	var counts []int
	for _, series := range all {
		for _, point := range series.Points {
			if count := point.Rows.Len(); count > 1 {
				counts = append(counts, count)
			}
		}
	}
	if len(counts) == 0 {
		return nil
	}
	minCount, maxCount := slices.Min(counts), slices.Max(counts)
	count := fmt.Sprint(maxCount)
	if minCount < maxCount {
		count = fmt.Sprint(minCount, " to ", maxCount)
	}
	if d.hasSeedSummary() {
		d.addNote(fmt.Sprintf("Each seed gives the mean of %s realizations.", count))
	} else {
		d.chart.Notes = slices.Insert(d.chart.Notes, 0, fmt.Sprintf("Mean ± 1 sd of %s realizations.", count))
	}
	return nil
}

// needsLogY reports whether no mean is negative, some are positive, and y prefers a log scale or covers a wide range.
func (d *drawing) needsLogY() bool {
	const minWideRatio = 100
	minimum, maximum := d.getMinimum(getY), -d.getMinimum(func(point chart.Point) float64 { return -point.Y })
	return minimum >= 0 && maximum > 0 && (prefersLogScale(d.panel.Y) || minimum > 0 && maximum > minWideRatio*minimum)
}

package figure

import (
	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/spec"
)

func init() { registerLayer(layer{dataStage, []string{spec.BestPanel}, drawBestValues}) }

// drawBestValues draws the value that best chose against x.
func drawBestValues(d *drawing) error {
	all, err := d.selectSeries()
	if err != nil {
		return err
	}
	for _, series := range all {
		for index := range series.Points {
			point := &series.Points[index]
			point.Mean, point.SD = point.Best, 0
		}
	}
	d.drawSeries(all)
	d.chart.Y = chart.Axis{Label: "best " + formatName(d.panel.Best), Log: prefersLogScale(d.panel.Best) && d.getMinimum(getY) >= 0}
	return nil
}

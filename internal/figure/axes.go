package figure

import (
	"cmp"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/keyerror"
)

func init() { registerLayer(layer{axesStage, nil, configureAxes}) }

// configureAxes replaces the labels, scales and ranges that the data suggested by those that the panel gives.
func configureAxes(d *drawing) error {
	p, x, y := d.panel, &d.chart.X, &d.chart.Y
	d.chart.Title = p.Title
	x.Label, y.Label = cmp.Or(p.XLabel, x.Label), cmp.Or(p.YLabel, y.Label)
	if p.Scale != "" {
		x.Log, y.Log = p.Scale == "log" || p.Scale == "log-x", p.Scale == "log" || p.Scale == "log-y"
	}
	return cmp.Or(d.setLimits(x, "x_limits", p.XLimits), d.setLimits(y, "y_limits", p.YLimits))
}

// setLimits makes an axis linear if its limits include 0, unless the panel asks for a log scale.
func (d *drawing) setLimits(axis *chart.Axis, key string, limits []float64) error {
	axis.Limits = limits
	if limits == nil || limits[0] > 0 || !axis.Log {
		return nil
	}
	if d.panel.Scale != "" {
		return keyerror.Errorf(key, "%s starts at %g, which a log axis cannot show; give a positive limit, or another scale", key, limits[0])
	}
	axis.Log = false
	return nil
}

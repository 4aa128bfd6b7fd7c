package estimation

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/pkg/ot"
)

// The sweep doubles λ from an eighth of the chosen value to eight times it.
const (
	centerIndex = 3
	sweepLength = 2*centerIndex + 1
)

// sweepTolerance is the default marginal error away from the chosen λ, where only values and standard
// errors are saved. The error of a value is of second order in it, and the solver bounds that by itself.
const sweepTolerance = 1e-3

var sweepEstimators = []ot.Estimator{ot.S, ot.R, ot.T}

// A lambdaSweep holds the solves of --save.
type lambdaSweep struct {
	results [sweepLength][]*ot.Result // in the order of sweepEstimators
	plugin  *ot.Result
}

func (s *lambdaSweep) getResult(index int, estimator ot.Estimator) *ot.Result {
	return s.results[index][slices.Index(sweepEstimators, estimator)]
}

func (a *Analysis) solveSweep(ctx context.Context, p *Pair, reportProgress func(float64)) (sweep *lambdaSweep, err error) {
	mu, nu := a.getMeasures(p)
	settings := a.options.Settings
	if p.Lambda != nil {
		settings.Lambda = *p.Lambda
	} else if settings.Lambda == 0 {
		if settings.Lambda, err = ot.AutoLambda(ctx, mu, nu, settings); err != nil {
			return nil, err
		}
	}
	sweep = &lambdaSweep{}
	if index := slices.Index(p.estimators, ot.Plugin); index >= 0 {
		sweep.plugin = p.results[index]
	}
	// The iterations grow about as λ^(−1/2). The last task is the plug-in.
	var costs []float64
	for index := range sweepLength {
		costs = append(costs, math.Pow(math.Sqrt2, float64(centerIndex-index)))
	}
	if sweep.plugin == nil {
		costs = append(costs, costs[0])
	}
	return sweep, runTasks(ctx, costs, settings, reportProgress, func(ctx context.Context, index int, settings ot.Settings) (err error) {
		if index == sweepLength {
			settings.Estimator = ot.Plugin
			sweep.plugin, err = ot.Solve(ctx, mu, nu, settings)
			return err
		}
		if index == centerIndex && p.sweepCenter != nil {
			sweep.results[index] = p.sweepCenter
			return nil
		}
		if index != centerIndex {
			settings.Tolerance = cmp.Or(settings.Tolerance, sweepTolerance)
		}
		settings.Lambda = math.Ldexp(settings.Lambda, index-centerIndex)
		sweep.results[index], err = ot.SolveAll(ctx, mu, nu, settings, sweepEstimators...)
		return err
	})
}

func (s *lambdaSweep) encodeTable() []byte {
	results := slices.Concat(s.results[:]...)
	return encodeCSV(strings.Split(lambdaHeader, ","), len(results), func(row int, cells []string) {
		r := results[row]
		copy(cells, []string{formatFloat(r.Lambda), r.Estimator.String(), formatFloat(r.Value), formatFloat(r.StandardError)})
	})
}

// buildFigure leaves out T, whose bias would flatten the other curves.
func (s *lambdaSweep) buildFigure() chart.Figure {
	var series []chart.Series
	for _, estimator := range []ot.Estimator{ot.S, ot.R} {
		curve := chart.Series{Label: estimator.String(), Style: figure.GetEstimatorStyle(estimator.String(), nil)}
		for index := range sweepLength {
			r := s.getResult(index, estimator)
			curve.Points = append(curve.Points, chart.Point{X: r.Lambda, Y: r.Value, Below: r.StandardError, Above: r.StandardError, Ringed: index == centerIndex})
		}
		series = append(series, curve)
	}
	plugin := chart.Series{Label: "plug-in", Style: figure.GetEstimatorStyle(ot.Plugin.String(), nil)}
	plugin.Marker = chart.NoMarker
	for _, point := range series[0].Points {
		plugin.Points = append(plugin.Points, chart.Point{X: point.X, Y: s.plugin.Value})
	}
	return chart.Figure{Panels: []chart.Panel{{
		X: chart.Axis{Label: chart.FormatItalic("λ"), Log: true}, Y: chart.Axis{Label: "estimate of W₂²"},
		Series: append(series, plugin), Notes: []string{"Bars: ± 1 standard error. Ringed: the λ that was used."},
	}}}
}

package sampling

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/elliptic"
	"github.com/w2lab/w2lab/pkg/ot"
)

// An instance is independent points of each law.
type instance struct {
	*laws
	trial          experiments.Trial
	points         [2][][]float64 // in the intrinsic dimension, as the laws are
	embeddedPoints [2][][]float64 // as the estimators see them
	weights        []float64
	truePotential  []float64  // at the points of μ; nil if the family has none
	plugin         *ot.Result // computed for the first row that keeps it
}

func newInstance(t experiments.Trial) (experiments.Instance, error) {
	l, err := getLaws(t)
	if err != nil {
		return nil, err
	}
	s := &instance{laws: l, trial: t, weights: slices.Repeat([]float64{1 / float64(t.Size)}, t.Size)}
	for side, size := range t.GetSampleSizes() {
		s.points[side] = l.Draw[side](size, experiments.NewRandom("samples", t.Seed, t.Measures.GetDimension(), size, t.Realization, side))
		s.embeddedPoints[side] = l.embedPoints(s.points[side])
	}
	if l.Potential != nil {
		s.truePotential = s.evaluateAtMu(l.Potential)
	}
	return s, nil
}

func (s *instance) evaluateAtMu(f func(x []float64) float64) []float64 {
	values := make([]float64, s.trial.Size)
	for i, x := range s.points[0] {
		values[i] = f(x)
	}
	return values
}

func (s *instance) GetMeasures() (mu, nu ot.Measure, weights []float64) {
	return ot.Cloud{Points: s.embeddedPoints[0]}, ot.Cloud{Points: s.embeddedPoints[1]}, s.weights
}

func (s *instance) GetTruth(_ context.Context, e experiments.Estimator, settings ot.Settings) (float64, []float64, error) {
	if s.trial.Reference == experiments.Population {
		return s.computePopulation(e.GetTraits().Terms, settings.Lambda)
	}
	return s.Cost, s.truePotential, nil
}

func (s *instance) ComputeClosedForm(terms []ot.Term, lambda float64) (float64, error) {
	value, _, err := s.computePopulation(terms, lambda)
	return value, err
}

// computePopulation returns a sum of terms between the two Gaussians themselves, and its potential at the points of μ.
func (s *instance) computePopulation(terms []ot.Term, lambda float64) (value float64, potential []float64, err error) {
	potential = make([]float64, s.trial.Size)
	for _, term := range terms {
		transport, err := elliptic.NewTransport(s.Laws[term.From], s.Laws[term.To])
		if err == nil {
			transport, err = transport.Entropic(term.LambdaFactor * lambda)
		}
		if err != nil {
			return 0, nil, err
		}
		value += term.Coefficient * transport.Cost()
		if term.From == 0 {
			// μ is both marginals of its own term, which therefore counts twice.
			floats.AddScaled(potential, term.Coefficient*float64(2-term.To), s.evaluateAtMu(transport.Potential))
		}
	}
	return value, potential, nil
}

func (s *instance) AddExtra(ctx context.Context, name string, _ experiments.Estimate, settings ot.Settings, row *experiments.Row) error {
	switch name {
	case constantsExtra:
		s.addConstants(row.Values)
	case pluginExtra:
		return s.addPlugin(ctx, settings, row.Values)
	case historyExtra:
		return s.addHistory(ctx, settings, row)
	case lawExtra:
		s.compareWithLaw(row.Values)
	case densitiesExtra:
		row.Curves = append(row.Curves, s.getRadialCurves()...)
	case experiments.SamplesExtra:
		row.Curves = append(row.Curves, experiments.GetSampleCurves(s.embeddedPoints)...)
	}
	return nil
}

func (s *instance) addConstants(values map[string]float64) {
	values["fisher"], values["fisher_mu"], values["fisher_nu"] = s.Transport.Fisher(), s.Laws[0].Fisher(), s.Laws[1].Fisher()
	values["diameter"] = s.Transport.Diameter()
	if s.family.HasClosedForm {
		values["c2"], values["c4"] = s.Transport.Expansion()
	}
}

func (s *instance) addPlugin(ctx context.Context, settings ot.Settings, values map[string]float64) (err error) {
	if s.plugin == nil {
		mu, nu, _ := s.GetMeasures()
		settings.Estimator = ot.Plugin
		if s.plugin, err = ot.Solve(ctx, mu, nu, settings); err != nil {
			return err
		}
	}
	values["plugin_estimate"], values["plugin_error"] = s.plugin.Value, math.Abs(s.plugin.Value-s.Cost)
	return nil
}

package ot

import (
	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot/internal/calibration"
	"github.com/w2lab/w2lab/pkg/ot/internal/resample"
)

// MinCalibratedRows is the least size of each sample for [Calibrated].
const MinCalibratedRows = calibration.MinDrawCount

// ValidateCalibrated returns nil if [Calibrated] applies to measures of this kind and size, and else
// the error that [Solve] would return, which wraps [ErrNotApplicable]. It does not check the coordinates.
func ValidateCalibrated(mu, nu Measure) error {
	for k, measure := range [2]Measure{mu, nu} {
		cloud, err := getSampleCloud(measure, "the calibrated estimate", sideNames[k])
		switch {
		case err != nil:
			return err
		case cloud.Weights != nil:
			return newNotApplicableError("the calibrated estimate needs independent draws of equal weight, and %s has weights; if they are frequencies, give them as counts", sideNames[k])
		case cloud.countDraws() < MinCalibratedRows:
			return newNotApplicableError("the calibrated estimate needs at least %d rows in each sample, and %s has %g", MinCalibratedRows, sideNames[k], cloud.countDraws())
		}
	}
	return nil
}

// getSampleCloud returns a measure as a cloud that can be resampled, or the reason why the method does not apply.
func getSampleCloud(measure Measure, method, name string) (Cloud, error) {
	measure = dereferenceMeasure(measure)
	cloud, isCloud := measure.(Cloud)
	switch {
	case measure == nil:
		return cloud, newInputError("%s is nil", name)
	case !isCloud:
		return cloud, newNotApplicableError("%s needs samples, and %s is a grid, which has no sampling error", method, name)
	case cloud.countDraws() > resample.MaxDrawCount/2:
		return cloud, newNotApplicableError("%s takes at most 2⁵² draws in each sample, and the counts of %s sum to %g", method, name, cloud.countDraws())
	}
	return cloud, nil
}

func (c Cloud) countDraws() float64 {
	if c.Counts != nil {
		return floats.Sum(c.Counts)
	}
	return float64(len(c.Points))
}

// getSubproblemSettings returns the settings of a solve that runs beside others, and so has no callbacks.
func (s Settings) getSubproblemSettings(estimator Estimator, threadCount int) Settings {
	s.Estimator, s.Threads = estimator, threadCount
	s.Plain, s.Observe, s.Progress = false, nil, nil
	return s
}

// solveCalibrated computes [Calibrated].
func (p *problem) solveCalibrated(r *Result, _ []Term) error {
	if err := ValidateCalibrated(p.sides[0].measure, p.sides[1].measure); err != nil {
		return err
	}
	p.progress.beginStage(otherShare)
	var samples [2]resample.Sample
	p.env.RunTasks(len(samples), func(_, k int) {
		cloud := p.sides[k].measure.(Cloud)
		samples[k] = resample.NewSample(cloud.Points, cloud.Counts)
	})
	if err := p.env.Err(); err != nil {
		return err
	}
	solveExact := func(clouds [2]resample.Sample, threadCount int) (float64, [2][]float64, error) {
		mu, nu := Cloud{Points: clouds[0].Points, Weights: clouds[0].Counts}, Cloud{Points: clouds[1].Points, Weights: clouds[1].Counts}
		exact, err := Solve(p.env.Context, mu, nu, p.getSubproblemSettings(Plugin, threadCount))
		if err != nil {
			return 0, [2][]float64{}, err
		}
		return exact.Value, [2][]float64{exact.F, exact.G}, nil
	}
	estimate, err := calibration.Run(p.env, samples, solveExact, p.progress.reportStage)
	r.Value, r.Low, r.High, r.StandardError = estimate.Value, estimate.Low, estimate.High, estimate.StandardError
	return err
}

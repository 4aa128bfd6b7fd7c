// Package estimation is the work behind w2lab estimate: it compares samples in pairs at one λ,
// and formats and saves the results.
package estimation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/internal/pointfile"
	"github.com/w2lab/w2lab/pkg/ot"
)

// DefaultEstimators are computed when none is requested. The calibrated one is left out where it does not apply.
var DefaultEstimators = []ot.Estimator{ot.Calibrated, ot.S, ot.R}

// Options say what to compute.
type Options struct {
	Estimators       []ot.Estimator // nil for DefaultEstimators
	Settings         ot.Settings    // Lambda (0 for automatic), Tolerance and Threads (at least 1)
	PermutationCount int            // 0 for no test
	IsPeriodic       bool           // of grids
	Standardize      bool
	ComputeParts     bool // which takes another pass over all pairs of points
	IsSaved          bool // keep what [Analysis.Save] can reuse
	IsMatrix         bool // name the groups, and keep only each pair's summary
}

// An Analysis is the comparison of every pair of samples.
type Analysis struct {
	Samples []pointfile.Sample
	Pairs   []*Pair // (0,1), (0,2), …, (1,2), …

	options Options
	names   []string  // of the samples
	scales  []float64 // by which the columns were divided, or nil
	notes   []string
}

// A Pair is the comparison of two samples. Its JSON form is the output of --json.
type Pair struct {
	GroupX            string              `json:"group_x,omitempty"`
	GroupY            string              `json:"group_y,omitempty"`
	N                 int64               `json:"n"`
	M                 int64               `json:"m"`
	D                 int                 `json:"d"`
	Lambda            *float64            `json:"lambda"` // nil if nothing depends on λ
	IsLambdaAutomatic bool                `json:"lambda_automatic"`
	Estimates         map[string]Estimate `json:"estimates"`
	// NotCalibrated is the reason why the default output has no calibrated estimate.
	NotCalibrated    string              `json:"not_calibrated,omitempty"`
	PermutationCount int                 `json:"permutations,omitzero"`
	PValue           *float64            `json:"p_value,omitempty"`
	NullMean         *float64            `json:"null_mean,omitempty"`
	Scales           []float64           `json:"standard_deviations,omitempty"`
	Notes            []string            `json:"notes,omitempty"`
	Inputs           [2]pointfile.Sample `json:"inputs"`

	indices     [2]int
	estimators  []ot.Estimator
	results     []*ot.Result // nil in a matrix
	sweepCenter []*ot.Result // of sweepEstimators at the chosen λ, if R was requested, whose terms include all of theirs
}

// An Estimate is the summary of an [ot.Result].
type Estimate struct {
	Value           float64  `json:"value"`
	Low             *float64 `json:"low,omitempty"`
	High            *float64 `json:"high,omitempty"`
	StandardError   float64  `json:"standard_error"`
	ErrorEstimate   float64  `json:"error_estimate"`
	BelowResolution bool     `json:"below_resolution"`
	Transport       *float64 `json:"transport,omitempty"`
	Entropy         *float64 `json:"entropy,omitempty"`
	Iterations      int      `json:"iterations"`
	MarginalError   float64  `json:"marginal_error"`
	Geometry        string   `json:"geometry,omitempty"`
}

// Run compares every pair of at least two samples, which it may rescale in place.
// reportProgress receives the fraction of the work that is done.
func Run(ctx context.Context, samples []pointfile.Sample, options Options, reportProgress func(float64)) (*Analysis, error) {
	a := &Analysis{Samples: samples, options: options, names: getSampleNames(samples)}
	a.scaleColumns()
	var costs []float64
	for first := range samples {
		for second := first + 1; second < len(samples); second++ {
			pair, err := a.newPair(first, second)
			if err != nil {
				return nil, a.wrapPairError(pair, err)
			}
			a.Pairs = append(a.Pairs, pair)
			costs = append(costs, float64(getPointCount(samples[first]))*float64(getPointCount(samples[second])))
		}
	}
	settings := options.Settings
	if len(a.Pairs) > 1 && settings.Lambda == 0 && (options.PermutationCount > 0 || slices.ContainsFunc(a.Pairs[0].estimators, usesLambda)) {
		var err error
		if settings.Lambda, err = a.chooseCommonLambda(ctx); err != nil {
			return nil, err
		}
	}
	return a, runTasks(ctx, costs, settings, reportProgress, func(ctx context.Context, index int, settings ot.Settings) error {
		return a.wrapPairError(a.Pairs[index], a.solvePair(ctx, a.Pairs[index], settings))
	})
}

func usesLambda(e ot.Estimator) bool {
	return slices.ContainsFunc(e.GetTerms(), func(t ot.Term) bool { return t.LambdaFactor > 0 })
}

// getSampleNames returns the group of each sample, or its file, with its position if a file is repeated.
func getSampleNames(samples []pointfile.Sample) (names []string) {
	for index, s := range samples {
		name := s.Group
		if name == "" {
			name = s.File
		}
		if slices.Contains(names, name) {
			name = fmt.Sprintf("%s (%d)", name, index+1)
		}
		names = append(names, name)
	}
	return names
}

// getPointCount returns the number of rows or grid cells.
func getPointCount(s pointfile.Sample) int { return max(len(s.Points), len(s.Masses)) }

// getDrawCount returns the size of a sample, in which a row with a count is that many draws.
func getDrawCount(s pointfile.Sample) int64 {
	if s.CountsColumn != "" {
		return int64(min(floats.Sum(s.Masses), 1<<62))
	}
	return int64(getPointCount(s))
}

func (a *Analysis) getMeasure(index int) ot.Measure {
	switch s := a.Samples[index]; {
	case s.Shape != nil:
		return ot.Grid{Shape: s.Shape, Mass: s.Masses, Periodic: a.options.IsPeriodic}
	case s.CountsColumn != "":
		return ot.Cloud{Points: s.Points, Counts: s.Masses}
	default:
		return ot.Cloud{Points: s.Points, Weights: s.Masses}
	}
}

func (a *Analysis) getMeasures(p *Pair) (mu, nu ot.Measure) {
	return a.getMeasure(p.indices[0]), a.getMeasure(p.indices[1])
}

func (a *Analysis) newPair(first, second int) (*Pair, error) {
	x, y := a.Samples[first], a.Samples[second]
	p := &Pair{
		N: getDrawCount(x), M: getDrawCount(y), D: len(x.Columns), IsLambdaAutomatic: a.options.Settings.Lambda == 0,
		Scales: a.scales, Notes: a.notes, Inputs: [2]pointfile.Sample{x, y},
		indices: [2]int{first, second}, estimators: a.options.Estimators,
	}
	if x.Shape != nil {
		p.D = len(x.Shape)
	}
	if a.options.IsMatrix {
		p.GroupX, p.GroupY = a.names[first], a.names[second]
	}
	calibrationError := ot.ValidateCalibrated(a.getMeasures(p))
	if p.estimators != nil {
		if slices.Contains(p.estimators, ot.Calibrated) {
			return p, calibrationError
		}
		return p, nil
	}
	p.estimators = DefaultEstimators
	if calibrationError != nil {
		p.NotCalibrated = a.nameSides(p, calibrationError.Error())
		p.estimators = slices.DeleteFunc(slices.Clone(DefaultEstimators), func(e ot.Estimator) bool { return e == ot.Calibrated })
	}
	return p, nil
}

func (a *Analysis) wrapPairError(p *Pair, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("μ = %s, ν = %s: %w", a.names[p.indices[0]], a.names[p.indices[1]], err)
}

// chooseCommonLambda returns the least automatic λ of any pair.
func (a *Analysis) chooseCommonLambda(ctx context.Context) (float64, error) {
	lambdas := slices.Repeat([]float64{math.Inf(1)}, len(a.Pairs))
	costs := slices.Repeat([]float64{1}, len(a.Pairs))
	err := runTasks(ctx, costs, a.options.Settings, func(float64) {}, func(ctx context.Context, index int, settings ot.Settings) (err error) {
		mu, nu := a.getMeasures(a.Pairs[index])
		lambdas[index], err = ot.AutoLambda(ctx, mu, nu, settings)
		return a.wrapPairError(a.Pairs[index], err)
	})
	return slices.Min(lambdas), err
}

// permutationCost is the time of one permutation relative to the pair's estimates, for the progress bar.
const permutationCost = 0.2

func (a *Analysis) solvePair(ctx context.Context, p *Pair, settings ot.Settings) error {
	mu, nu := a.getMeasures(p)
	reportProgress := settings.Progress
	solveShare := 1 / (1 + permutationCost*float64(a.options.PermutationCount))
	settings.Progress = func(fraction float64) { reportProgress(solveShare * fraction) }
	estimators := p.estimators
	if a.options.IsSaved && !a.options.IsMatrix && slices.Contains(estimators, ot.R) {
		estimators = slices.Concat(estimators, sweepEstimators)
	}
	results, err := ot.SolveAll(ctx, mu, nu, settings, estimators...)
	if err != nil {
		return err
	}
	if count := len(p.estimators); len(results) > count {
		results, p.sweepCenter = results[:count], results[count:]
	}
	if !a.options.IsMatrix {
		p.results = results
	}
	p.Estimates = map[string]Estimate{}
	for _, r := range results {
		if p.Estimates[r.Estimator.String()], err = summarizeResult(ctx, r, a.options.ComputeParts); err != nil {
			return err
		}
		if usesLambda(r.Estimator) {
			p.Lambda, settings.Lambda = new(r.Lambda), r.Lambda
		}
	}
	if a.options.PermutationCount == 0 {
		return nil
	}
	settings.Progress = func(fraction float64) { reportProgress(solveShare + (1-solveShare)*fraction) }
	test, err := ot.RunPermutationTest(ctx, mu, nu, settings, a.options.PermutationCount)
	if err != nil {
		return err
	}
	p.Lambda, p.PermutationCount, p.PValue, p.NullMean = &test.Lambda, test.PermutationCount, &test.PValue, &test.NullMean
	return nil
}

func summarizeResult(ctx context.Context, r *ot.Result, computeParts bool) (Estimate, error) {
	e := Estimate{
		Value: r.Value, StandardError: r.StandardError, ErrorEstimate: r.ErrorEstimate, BelowResolution: r.BelowResolution,
		Iterations: r.Iterations, MarginalError: r.MarginalError, Geometry: r.Geometry,
	}
	if r.Estimator == ot.Calibrated {
		e.Low, e.High = new(r.Low), new(r.High)
	}
	if !computeParts || r.Estimator.GetTerms() == nil || r.BelowResolution {
		return e, nil
	}
	parts, err := r.Parts(ctx)
	e.Transport, e.Entropy = &parts.Transport, &parts.Entropy
	return e, err
}

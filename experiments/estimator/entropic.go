// Package estimator registers the estimators of a sweep, one file for each method.
package estimator

import (
	"context"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/ot"
)

// entropic is T, S or R. The three share their Sinkhorn solves.
type entropic struct {
	method      ot.Estimator
	styleNumber int
}

func init() {
	for index, method := range []ot.Estimator{ot.T, ot.S, ot.R} {
		experiments.RegisterEstimator(entropic{method, index + 1})
	}
}

func (e entropic) GetTraits() experiments.Traits {
	return experiments.Traits{
		Name: e.method.String(), Label: e.method.String(), StyleNumber: e.styleNumber, IsDefault: true, UsesLambda: true, UsesTolerance: true,
		HasPotentials: true, HasUniquePotentials: true, Terms: e.method.GetTerms(), Batch: "entropic",
	}
}

func (e entropic) Estimate(ctx context.Context, problem experiments.Problem) (experiments.Estimate, error) {
	return solveProblem(ctx, problem, e.method)
}

func (entropic) EstimateBatch(ctx context.Context, problem experiments.Problem, batch []experiments.Estimator) ([]experiments.Estimate, error) {
	methods := make([]ot.Estimator, len(batch))
	for i, e := range batch {
		methods[i] = e.(entropic).method
	}
	results, err := ot.SolveAll(ctx, problem.Mu, problem.Nu, problem.Settings, methods...)
	if err != nil {
		return nil, err
	}
	estimates := make([]experiments.Estimate, len(results))
	for i, result := range results {
		estimates[i] = convertResult(result)
	}
	return estimates, nil
}

// solveProblem runs one estimator of package ot.
func solveProblem(ctx context.Context, problem experiments.Problem, method ot.Estimator) (experiments.Estimate, error) {
	problem.Settings.Estimator = method
	result, err := ot.Solve(ctx, problem.Mu, problem.Nu, problem.Settings)
	if err != nil {
		return experiments.Estimate{}, err
	}
	return convertResult(result), nil
}

func convertResult(result *ot.Result) experiments.Estimate {
	return experiments.Estimate{
		Value: result.Value, Lambda: result.Lambda, F: result.F, G: result.G, IsCentered: true,
		Values: map[string]float64{
			experiments.IterationsColumn:    float64(result.Iterations),
			experiments.StandardErrorColumn: result.StandardError,
		},
	}
}

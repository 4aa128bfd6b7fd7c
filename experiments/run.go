package experiments

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot"
)

// Run computes a row for each estimator with at most the given number of threads, or all
// for 0. But for Seconds, the rows are the same for any number.
func Run(ctx context.Context, t Trial, threads int) ([]Row, error) {
	return RunWithProgress(ctx, t, threads, nil)
}

// RunWithProgress is [Run], and passes progress to the solver as ot.Settings.Progress.
func RunWithProgress(ctx context.Context, t Trial, threads int, progress func(fraction float64)) ([]Row, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	all := make([]Estimator, len(t.Estimators))
	for i, name := range t.Estimators {
		var ok bool
		if all[i], ok = t.GetEstimator(name); !ok {
			return nil, fmt.Errorf("this program cannot run the command of the estimator %q", name)
		}
	}
	instance, err := t.GetKind().NewInstance(t)
	if err != nil {
		return nil, err
	}
	problem := Problem{
		Settings: ot.Settings{Lambda: t.Lambda, Tolerance: t.Tolerance, Threads: threads, Progress: progress},
		Seed:     uint64(NewRandom("estimator", t.Seed, t.Measures.GetDimension(), t.Size, t.Realization).Uint32()),
	}
	problem.Mu, problem.Nu, _ = instance.GetMeasures()
	batchSize := 1
	if !t.Timed && isOneBatch(all) {
		batchSize = len(all)
	}
	var rows []Row
	for batch := range slices.Chunk(all, batchSize) {
		start := time.Now()
		estimates, err := t.estimateBatch(ctx, instance, problem, batch)
		if err != nil {
			return nil, err
		}
		seconds := time.Since(start).Seconds()
		for i, estimate := range estimates {
			row, err := t.newRow(ctx, instance, batch[i], estimate, problem.Settings)
			if err != nil {
				return nil, err
			}
			row.Seconds = seconds
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func isOneBatch(all []Estimator) bool {
	return !slices.ContainsFunc(all, func(e Estimator) bool {
		_, ok := e.(BatchEstimator)
		return !ok || e.GetTraits().Batch != all[0].GetTraits().Batch
	})
}

func (t Trial) estimateBatch(ctx context.Context, instance Instance, problem Problem, batch []Estimator) ([]Estimate, error) {
	if closedForm, ok := instance.(ClosedFormInstance); ok && t.Size == 0 {
		return t.computeClosedForms(closedForm, batch)
	}
	if len(batch) > 1 {
		return batch[0].(BatchEstimator).EstimateBatch(ctx, problem, batch)
	}
	estimate, err := batch[0].Estimate(ctx, problem)
	return []Estimate{estimate}, err
}

func (t Trial) computeClosedForms(instance ClosedFormInstance, batch []Estimator) (estimates []Estimate, err error) {
	for _, e := range batch {
		estimate := Estimate{Lambda: t.Lambda, Values: map[string]float64{IterationsColumn: 0, StandardErrorColumn: 0}}
		if estimate.Value, err = instance.ComputeClosedForm(e.GetTraits().Terms, t.Lambda); err != nil {
			return nil, err
		}
		estimates = append(estimates, estimate)
	}
	return estimates, nil
}

func (t Trial) newRow(ctx context.Context, instance Instance, e Estimator, estimate Estimate, settings ot.Settings) (Row, error) {
	row := Row{Estimator: e.GetTraits().Name, Lambda: estimate.Lambda, Values: map[string]float64{}}
	if !isFinite(estimate.Value) {
		return Row{}, fmt.Errorf("the estimator %q returned %v, expected a finite value", row.Estimator, estimate.Value)
	}
	settings.Lambda, settings.Progress = estimate.Lambda, nil
	truth, truePotential, err := instance.GetTruth(ctx, e, settings)
	if err != nil {
		return Row{}, err
	}
	maps.Copy(row.Values, estimate.Values)
	row.Values[EstimateColumn], row.Values[TruthColumn] = estimate.Value, truth
	if _, _, weights := instance.GetMeasures(); len(truePotential) > 0 && estimate.F != nil {
		if len(estimate.F) != len(weights) {
			return Row{}, fmt.Errorf("the potential of %q has %d values, expected %d", row.Estimator, len(estimate.F), len(weights))
		}
		row.Values[PotentialErrorColumn] = computePotentialError(estimate, truePotential, weights)
	}
	for _, extra := range t.GetExtras(row.Estimator) {
		if err := instance.AddExtra(ctx, extra.Name, estimate, settings, &row); err != nil {
			return Row{}, fmt.Errorf("keeping %s: %w", extra.Name, err)
		}
	}
	names := t.GetColumns()
	for _, name := range names {
		if column, _ := GetColumn(name); column.Derive != nil {
			row.Values[name] = column.Derive(row.Values)
		}
	}
	maps.DeleteFunc(row.Values, func(name string, value float64) bool { return !isFinite(value) || !slices.Contains(names, name) })
	return row, nil
}

// computePotentialError returns Σ aᵢ·|fᵢ − φᵢ|, with both potentials centred under the weights a.
func computePotentialError(estimate Estimate, truePotential, weights []float64) (sum float64) {
	mean, trueMean := 0.0, floats.Dot(weights, truePotential)
	if !estimate.IsCentered {
		mean = floats.Dot(weights, estimate.F)
	}
	for i, weight := range weights {
		sum += weight * math.Abs(estimate.F[i]-mean-(truePotential[i]-trueMean))
	}
	return sum
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

package sampling

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/ot"
)

const (
	// historySweepCount and historyTolerance end the recorded iteration, whichever is reached first.
	historySweepCount = 200
	historyTolerance  = 1e-5
	// optimumTolerance gives the optimum far more accurately than the last recorded gap.
	optimumTolerance = 1e-11
)

// addHistory records the dual gap of plain Sinkhorn on T, in the units of Proposition 10: the cost ½|x−y|² and T/2.
func (s *instance) addHistory(ctx context.Context, settings ot.Settings, row *experiments.Row) error {
	mu, nu, _ := s.GetMeasures()
	settings.Estimator, settings.Tolerance = ot.T, optimumTolerance
	optimum, err := ot.Solve(ctx, mu, nu, settings)
	if err != nil {
		return err
	}
	curve, minGap, maxScaledGap := experiments.Curve{Name: "gap"}, math.Inf(1), 0.0
	settings.Plain, settings.MaxIterations, settings.Tolerance = true, historySweepCount, historyTolerance
	settings.Observe = func(step ot.Step) {
		for _, dual := range step.Dual {
			k, gap := float64(len(curve.X)+1), (optimum.Value-dual)/2
			curve.X, curve.Value = append(curve.X, k), append(curve.Value, gap)
			minGap, maxScaledGap = min(minGap, gap), max(maxScaledGap, k*gap)
		}
	}
	_, err = ot.Solve(ctx, mu, nu, settings)
	if _, isUnconverged := errors.AsType[*ot.ConvergenceError](err); err != nil && !isUnconverged {
		return err
	}
	maxDistance := slices.Max(s.evaluateAtMu(func(x []float64) (distance float64) {
		for _, y := range s.points[1] {
			distance = max(distance, floats.Distance(x, y, 2))
		}
		return distance
	}))
	row.Values["max_cost"], row.Values["min_gap"], row.Values["max_gap_times_k"] = maxDistance*maxDistance/2, minGap, maxScaledGap
	row.Curves = append(row.Curves, curve)
	return nil
}

package estimator

import (
	"context"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/ot"
)

// plugin is exact transport between the two discrete measures.
type plugin struct{}

func init() { experiments.RegisterEstimator(plugin{}) }

func (plugin) GetTraits() experiments.Traits {
	return experiments.Traits{Name: ot.Plugin.String(), Label: "plug-in", StyleNumber: 4, IsDefault: true, HasPotentials: true, Terms: ot.Plugin.GetTerms()}
}

func (plugin) Estimate(ctx context.Context, problem experiments.Problem) (experiments.Estimate, error) {
	return solveProblem(ctx, problem, ot.Plugin)
}

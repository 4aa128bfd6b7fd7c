package torus

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/pkg/ot"
	"github.com/w2lab/w2lab/pkg/torus"
)

// An instance is two densities on the cells of a grid.
type instance struct {
	*laws
	*cells
	trial experiments.Trial
	shape []int
}

func newInstance(t experiments.Trial) (_ experiments.Instance, err error) {
	g := &instance{trial: t, shape: slices.Repeat([]int{t.Size}, t.Measures.GetDimension())}
	if g.laws, err = getLaws(t.Measures); err != nil {
		return nil, err
	}
	g.cells, err = cellsMemo.Get([]any{t.Measures, t.Size}, getCellBytes(t), func() (*cells, error) { return g.discretizeLaws(g.shape) })
	return g, err
}

func (g *instance) GetMeasures() (mu, nu ot.Measure, weights []float64) {
	return ot.Grid{Shape: g.shape, Mass: g.mass[0], Periodic: true}, ot.Grid{Shape: g.shape, Mass: g.mass[1], Periodic: true}, g.mass[0]
}

func (g *instance) GetTruth(ctx context.Context, e experiments.Estimator, settings ot.Settings) (float64, []float64, error) {
	switch {
	case g.trial.Reference == "" || !e.GetTraits().UsesLambda: // both references tend to W₂² with λ
		return g.transport.Cost(), g.potential[0], nil
	case g.trial.Reference == experiments.Population:
		value, err := g.computePopulation(ctx, e, settings)
		return value, nil, err
	}
	problem := experiments.Problem{Settings: settings}
	problem.Mu, problem.Nu, _ = g.GetMeasures()
	problem.Settings.HeatKernel = true
	estimate, err := e.Estimate(ctx, problem)
	return estimate.Value, estimate.F, err
}

const (
	// populationAccuracy is the solver's tolerance, and how closely two successive grids must agree.
	populationAccuracy = 1e-9
	// The range of node counts resolves λ down to about 1e-8.
	minPopulationNodes, maxPopulationNodes = 512, 1 << 15
)

// computePopulation returns an estimator of the densities themselves. Their values at the nodes give it
// to many digits once the kernel spans a few nodes, which doubling the node count confirms.
func (g *instance) computePopulation(ctx context.Context, e experiments.Estimator, settings ot.Settings) (float64, error) {
	settings.Tolerance = populationAccuracy
	previous := math.NaN()
	for nodeCount := minPopulationNodes; nodeCount <= maxPopulationNodes; nodeCount *= 2 {
		var grids [2]ot.Grid
		for side, density := range g.densities {
			grids[side] = ot.Grid{Shape: []int{nodeCount}, Periodic: true}
			for node := range nodeCount {
				grids[side].Mass = append(grids[side].Mass, density.At(float64(node)/float64(nodeCount)))
			}
		}
		estimate, err := e.Estimate(ctx, experiments.Problem{Mu: grids[0], Nu: grids[1], Settings: settings})
		if err != nil {
			return 0, err
		}
		if math.Abs(estimate.Value-previous) < populationAccuracy {
			return float64(len(g.shape)) * estimate.Value, nil
		}
		previous = estimate.Value
	}
	return 0, fmt.Errorf("%w: the population value at λ = %g still changes on %d nodes; raise λ", torus.ErrAccuracy, settings.Lambda, maxPopulationNodes)
}

// AddExtra takes its curves along the last axis, through the origin.
func (g *instance) AddExtra(_ context.Context, name string, estimate experiments.Estimate, _ ot.Settings, row *experiments.Row) error {
	nodeCount := g.trial.Size
	addCurve := func(name string, values []float64, scale float64) {
		curve := experiments.Curve{Name: name, Value: floats.ScaleTo(make([]float64, nodeCount), scale, values[:nodeCount])}
		for node := range nodeCount {
			curve.X = append(curve.X, float64(node)/float64(nodeCount))
		}
		row.Curves = append(row.Curves, curve)
	}
	switch name {
	case constantsExtra:
		values, constants := row.Values, g.getConstants()
		values["fisher"], values["fisher_mu"], values["fisher_nu"] = constants.Fisher, constants.FisherMu, constants.FisherNu
		values["negentropy"], values["lipschitz"] = constants.Negentropy, constants.Lipschitz
		values["min_stretch"], values["max_stretch"] = constants.MinStretch, constants.MaxStretch
	case densitiesExtra:
		addCurve("mu", g.mass[0], countCells(g.trial))
		addCurve("nu", g.mass[1], countCells(g.trial))
	case potentialsExtra:
		addCurve("phi", estimate.F, 1)
		addCurve("psi", estimate.G, 1)
		addCurve("true_phi", g.potential[0], 1)
		addCurve("true_psi", g.potential[1], 1)
	}
	return nil
}

// Package torus registers the kind "torus": the masses of two densities on the m^d cells of a periodic grid.
package torus

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Name is the name of the kind.
const Name = "torus"

// MaxDimension is the limit on the dimension.
const MaxDimension = 8

const (
	nodesAxis   = "m"
	spacingAxis = "h"

	constantsExtra  = "constants"
	densitiesExtra  = "densities"
	potentialsExtra = "potentials"

	quickNodeCount, quickCellCount = 64, 600 // a trial then takes milliseconds
	secondsPerCellAndAxis          = 2e-7    // of one sweep
	bytesPerCell                   = 32      // two masses and two potentials
)

func init() {
	experiments.RegisterAxis(experiments.Axis{Name: nodesAxis, Label: "m", IsSymbol: true, IsLogarithmic: true, Direction: experiments.Grows})
	experiments.RegisterAxis(experiments.Axis{Name: spacingAxis, Label: "h", IsSymbol: true, IsReciprocal: true, IsLogarithmic: true, Direction: experiments.Shrinks})
	for _, column := range []experiments.Column{
		{Name: "negentropy", Label: "negentropy", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "min_stretch", Label: "min stretch", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "max_stretch", Label: "max stretch", IsLogarithmic: true, IgnoresEstimator: true},
		{Name: "lipschitz", Label: "lipschitz", IsLogarithmic: true, IgnoresEstimator: true},
	} {
		experiments.RegisterColumn(column)
	}
	experiments.RegisterKind(&experiments.Kind{
		Name: Name, DefaultLambda: 1e-3,
		SizeKey: nodesAxis, SizeAxes: []string{table.Size, nodesAxis, spacingAxis},
		GetSizes: func(t experiments.Trial) map[string]float64 {
			return map[string]float64{table.Size: countCells(t), nodesAxis: float64(t.Size), spacingAxis: 1 / float64(t.Size)}
		},
		GetKeys:    getKeys,
		References: []string{experiments.Population, experiments.HeatKernel},
		Extras: []experiments.Extra{
			{Name: constantsExtra, Columns: []string{"fisher", "fisher_mu", "fisher_nu", "negentropy", "min_stretch", "max_stretch", "lipschitz"}},
			{Name: densitiesExtra, Curves: []string{"mu", "nu"}, CountPoints: func(t experiments.Trial) int { return 2 * t.Size }},
			{
				Name: potentialsExtra, Curves: []string{"phi", "psi", "true_phi", "true_psi"},
				CountPoints: func(t experiments.Trial) int { return 4 * t.Size },
				AppliesTo:   func(traits experiments.Traits) bool { return traits.HasPotentials },
			},
		},
		Validate: validateTrial,
		GetColumns: func(experiments.Trial) []string {
			return []string{
				experiments.EstimateColumn, experiments.TruthColumn, experiments.CostErrorColumn,
				experiments.PotentialErrorColumn, experiments.DistanceErrorColumn, experiments.IterationsColumn,
			}
		},
		GetQuickSize: func(d int) float64 { return min(quickNodeCount, math.Pow(quickCellCount, 1/float64(d))) },
		EstimateSweepSeconds: func(t experiments.Trial) float64 {
			return secondsPerCellAndAxis * countCells(t) * float64(t.Measures.GetDimension())
		},
		EstimateMemory: func(t experiments.Trial) int64 {
			return getCellBytes(t) + experiments.EstimateMemoBytes(getCellBytes(t))
		},
		// The mean squared wrap-around distance between uniform points is 1/12 on each axis.
		GetCostScale: func(t experiments.Trial) float64 { return float64(t.Measures.GetDimension()) / 12 },
		NewInstance:  newInstance,
	})
}

func countCells(t experiments.Trial) float64 {
	return math.Pow(float64(t.Size), float64(t.Measures.GetDimension()))
}

func getCellBytes(t experiments.Trial) int64 { return bytesPerCell * int64(countCells(t)) }

func validateTrial(t experiments.Trial) error {
	switch isWarped := t.Measures.Get[float64](warpKey) != 0; {
	case t.Size < 1 || countCells(t) > ot.MaxPoints:
		return keyerror.Errorf(nodesAxis, "m = %d gives %.3g cells; the limit is %d", t.Size, countCells(t), ot.MaxPoints)
	case isWarped && t.Reference == experiments.Population:
		return keyerror.Errorf("reference", "a warped pair has no population value of T; leave out the warp or the reference")
	case isWarped && slices.Contains(t.Keep, constantsExtra):
		return keyerror.Errorf("keep", "the constants of a warped pair are not known; leave out the warp, or do not keep them")
	}
	return validateMeasures(t.Measures)
}

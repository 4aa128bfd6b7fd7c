// Package data registers the kind "data": n rows of each of two files, drawn without replacement.
package data

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/sampleuv"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Name is the name of the kind.
const Name = "data"

func init() {
	kind := experiments.NewSampleKind(Name)
	kind.GetKeys = getKeys
	kind.Resolve = resolveFiles
	kind.Validate = validateTrial
	kind.GetColumns = getColumns
	kind.EstimateMemory = func(t experiments.Trial) int64 { return getDataset(t).estimateMemory() }
	kind.GetCostScale = func(t experiments.Trial) float64 { return getDataset(t).TotalVariance }
	kind.NewInstance = newInstance
	experiments.RegisterKind(kind)
}

func getDataset(t experiments.Trial) dataset { return t.Measures.Get[dataset](datasetKey) }

func getColumns(t experiments.Trial) []string {
	columns := []string{experiments.EstimateColumn}
	if t.Measures[truthKey] != nil {
		columns = append(columns, experiments.TruthColumn, experiments.CostErrorColumn, experiments.DistanceErrorColumn)
	}
	return append(columns, experiments.IterationsColumn, experiments.StandardErrorColumn)
}

func validateTrial(t experiments.Trial) error {
	set := getDataset(t)
	for side, key := range []string{table.Size, table.SizeNu} {
		if t.SizeNu == 0 {
			key = table.Size
		}
		if size := t.GetSampleSizes()[side]; size < 1 || size > set.RowCounts[side] {
			return keyerror.Errorf(key, "%s = %d, but %s has %d rows, which are drawn without replacement; lower %[1]s", key, size, set.names[side], set.RowCounts[side])
		}
	}
	return t.ValidateSampleSizes()
}

// An instance is a subsample of each file.
type instance struct {
	points  [2][][]float64
	weights []float64
	truth   float64 // NaN if the spec gives none
}

func newInstance(t experiments.Trial) (experiments.Instance, error) {
	allPoints, err := getDataset(t).loadPoints()
	if err != nil {
		return nil, err
	}
	s := &instance{weights: slices.Repeat([]float64{1 / float64(t.Size)}, t.Size), truth: math.NaN()}
	if truth, ok := t.Measures[truthKey].(float64); ok {
		s.truth = truth
	}
	for side, size := range t.GetSampleSizes() {
		indices := make([]int, size)
		sampleuv.WithoutReplacement(indices, len(allPoints[side]), experiments.NewRandom("rows", t.Seed, size, t.Realization, side))
		s.points[side] = make([][]float64, size)
		for i, index := range indices {
			s.points[side][i] = allPoints[side][index]
		}
	}
	return s, nil
}

func (s *instance) GetMeasures() (mu, nu ot.Measure, weights []float64) {
	return ot.Cloud{Points: s.points[0]}, ot.Cloud{Points: s.points[1]}, s.weights
}

func (s *instance) GetTruth(context.Context, experiments.Estimator, ot.Settings) (float64, []float64, error) {
	return s.truth, nil, nil
}

// AddExtra adds the samples, which are the kind's only extra.
func (s *instance) AddExtra(_ context.Context, _ string, _ experiments.Estimate, _ ot.Settings, row *experiments.Row) error {
	row.Curves = append(row.Curves, experiments.GetSampleCurves(s.points)...)
	return nil
}

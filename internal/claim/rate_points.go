package claim

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/rate"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// getRatePoints returns the values of y/divide at each point, with the sign that makes their mean positive.
// A y from the summary has one value at a point, so the bootstrap summarizes resampled trials again.
func (c *rateClaim) getRatePoints(input Input, series table.Series) (points []rate.Point, err error) {
	for _, point := range series.Points {
		values := point.Rows.Numbers(c.Y)
		for row := range values {
			factor, err := c.evaluateFactor(point.Rows.Variables(row))
			if err != nil {
				return nil, keyerror.Wrap("divide", err)
			}
			values[row] /= factor
		}
		mean, _ := table.MeanSD(values)
		sign := math.Copysign(1, mean)
		for row := range values {
			values[row] *= sign
		}
		ratePoint := rate.Point{X: point.X, Values: values}
		if point.Rows.Has(table.Realizations) {
			trials := findTrials(input.Results.Trials, point.Rows)
			ratePoint.TrialCount, ratePoint.ComputeStatistic = trials.Len(), c.newStatistic(trials, sign)
		}
		points = append(points, ratePoint)
	}
	return points, nil
}

func (c *rateClaim) evaluateFactor(variables map[string]float64) (float64, error) {
	if c.Divide.IsZero() {
		return 1, nil
	}
	return c.Divide.Evaluate(variables)
}

// findTrials returns the trials that the first row of a summary stands for.
func findTrials(trials, summary *table.Table) *table.Table {
	settings := trials.Settings()
	key, getKey := summary.Keys(settings...)(0), trials.Keys(settings...)
	return trials.Filter(func(row int) bool { return getKey(row) == key })
}

// newStatistic returns sign·y/divide as a function of the indices of the trials that are summarized.
func (c *rateClaim) newStatistic(trials *table.Table, sign float64) func(indices []int) float64 {
	y, _ := formula.Parse(c.Y) // SelectRows has parsed it
	return func(indices []int) float64 {
		resampled := &table.Table{Columns: trials.Columns}
		for _, index := range indices {
			resampled.Rows = append(resampled.Rows, trials.Rows[index])
		}
		variables := table.Summarize(resampled).Variables(0)
		value, valueErr := y.Evaluate(variables)
		factor, factorErr := c.evaluateFactor(variables)
		if valueErr != nil || factorErr != nil {
			return math.NaN()
		}
		return sign * value / factor
	}
}

// HasSignChange reports whether the mean of y changes sign along the series, or the signed error
// does of which y is the absolute value.
func HasSignChange(series table.Series, y string) bool {
	var signs []float64
	for _, point := range series.Points {
		signs = append(signs, getSign(point, y))
	}
	return len(signs) > 0 && slices.Min(signs) < 0 && slices.Max(signs) > 0
}

// getSign returns a number with the sign of the point's mean. For an absolute error it has that of the
// mean signed error, and is 0 if that is not significant.
func getSign(point table.Point, y string) float64 {
	const standardErrorCount = 3 // two-sided p = 0.003 at each point
	column, _ := experiments.GetColumn(y)
	if column.SignedFormula == "" {
		return point.Mean
	}
	signedError, _ := formula.Parse(column.SignedFormula)
	signed, _ := spec.EvaluateColumn(signedError, "y", point.Rows) // empty if the rows lack its columns
	if mean, sd := table.MeanSD(signed); math.Abs(mean) > standardErrorCount*sd/math.Sqrt(float64(len(signed))) {
		return mean
	}
	return 0
}

package estimation

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/internal/pointfile"
)

// dominantShare is the share of the total variance above which a column is named in the output.
const dominantShare = 0.9

// scaleColumns standardizes the columns if requested, and otherwise notes a column that dominates the distance.
func (a *Analysis) scaleColumns() {
	columns := a.Samples[0].Columns
	if a.Samples[0].Shape != nil || len(columns) == 1 && !a.options.Standardize {
		return
	}
	deviations := computeStandardDeviations(a.Samples)
	if !a.options.Standardize {
		largest := floats.MaxIdx(deviations)
		if ratio := deviations[largest] / floats.Norm(deviations, 2); ratio*ratio > dominantShare {
			percentage := math.Floor(1000*ratio*ratio) / 10
			a.notes = append(a.notes, fmt.Sprintf("Column %s carries %.1f%% of the total variance and dominates the distance; --standardize gives all columns the same scale.", columns[largest], percentage))
		}
		return
	}
	a.notes = append(a.notes, "Each column is divided by its standard deviation over all rows, so the values have no unit.")
	a.scales = deviations
	for index, deviation := range deviations {
		if deviation == 0 {
			a.scales[index] = 1 // a constant column adds nothing to any distance
		}
	}
	for _, s := range a.Samples {
		for _, point := range s.Points {
			floats.Div(point, a.scales)
		}
	}
}

// getRowWeights returns each row's number of draws: its count, or its weight scaled to a mean of 1.
func getRowWeights(s pointfile.Sample) []float64 {
	if s.Masses == nil {
		return slices.Repeat([]float64{1}, len(s.Points))
	}
	weights := slices.Clone(s.Masses)
	if s.CountsColumn == "" {
		largest := slices.Max(weights)
		for index := range weights {
			weights[index] /= largest
		}
		floats.Scale(float64(floats.Count(func(weight float64) bool { return weight > 0 }, weights))/floats.Sum(weights), weights)
	}
	return weights
}

// computeStandardDeviations returns each column's sample standard deviation (divisor n − 1) over
// the rows of all samples, by the weighted form of Welford's update.
func computeStandardDeviations(samples []pointfile.Sample) []float64 {
	means := make([]float64, len(samples[0].Columns))
	squares := make([]float64, len(means))
	// Each column is divided by its largest magnitude, so that no square overflows or underflows.
	magnitudes := slices.Repeat([]float64{math.SmallestNonzeroFloat64}, len(means))
	for _, s := range samples {
		for _, point := range s.Points {
			for index, value := range point {
				magnitudes[index] = max(magnitudes[index], math.Abs(value))
			}
		}
	}
	totalWeight := 0.0
	for _, s := range samples {
		for row, weight := range getRowWeights(s) {
			if weight == 0 {
				continue
			}
			totalWeight += weight
			share := weight / totalWeight
			for index, value := range s.Points[row] {
				difference := value/magnitudes[index] - means[index]
				means[index] += share * difference
				squares[index] += weight * (1 - share) * difference * difference
			}
		}
	}
	for index, square := range squares {
		squares[index] = magnitudes[index] * math.Sqrt(square/(totalWeight-1))
	}
	return squares
}

package table

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Summarize returns a row for each distinct setting of the trials: the number of realizations,
// the mean truth, and the _mean and _sd of every other result but the seconds.
func Summarize(trials *Table) *Table {
	settings := trials.Settings()
	out := &Table{Columns: append(slices.Clone(settings), Realizations)}
	hasTruth := trials.Has(Truth)
	if hasTruth {
		out.Columns = append(out.Columns, Truth)
	}
	var results []string
	for _, c := range trials.Columns[len(settings)+1:] {
		if c != Truth && c != Seconds {
			results = append(results, c)
			out.Columns = append(out.Columns, c+"_mean", c+"_sd")
		}
	}
	for _, g := range trials.Groups(settings...) {
		row := append(slices.Clone(g.Rows[0][:len(settings)]), Number(float64(g.Len())))
		if hasTruth {
			truth, _ := MeanSD(g.Numbers(Truth))
			row = append(row, Number(truth))
		}
		if g.At(0, LambdaRule).Text == Auto {
			row[g.Index(Lambda)].Number, _ = MeanSD(g.Numbers(Lambda))
		}
		for _, c := range results {
			mean, sd := MeanSD(g.Numbers(c))
			row = append(row, Number(mean), Number(sd))
		}
		out.Rows = append(out.Rows, row)
	}
	return out
}

// MeanSD returns the mean and the sample standard deviation of the numbers that are not NaN.
// The deviation of a single number is 0, and both are NaN if there is none.
func MeanSD(xs []float64) (mean, sd float64) {
	xs = slices.DeleteFunc(slices.Clone(xs), math.IsNaN)
	switch {
	case len(xs) == 0:
		return math.NaN(), math.NaN()
	case slices.Min(xs) == slices.Max(xs):
		return xs[0], 0
	}
	// gonum's vector sum depends on where the slice lies in memory; with weights it adds in order.
	return stat.MeanStdDev(xs, slices.Repeat([]float64{1}, len(xs)))
}

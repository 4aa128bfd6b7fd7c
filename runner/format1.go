package runner

import (
	"slices"

	"github.com/w2lab/w2lab/internal/table"
)

// migrateFormat1Settings adds the setting columns that format 1 lacked, such as the one that tells two
// shifts of equal length apart, and summarizes the trials again. The rows of expected are in the
// order of the stored trials. Tables with another number of rows are left for validateTables to reject.
func migrateFormat1Settings(results table.Results, timings, expected *table.Table) (table.Results, *table.Table) {
	settings := expected.Settings()
	if !slices.ContainsFunc(settings, func(column string) bool { return !results.Trials.Has(column) }) ||
		results.Trials.Len() != expected.Len() || timings.Len() != expected.Len() || !results.Trials.Has(table.Realization) {
		return results, timings
	}
	// insertSettings takes the missing settings of each row from the row of expected that getTrialIndex returns.
	insertSettings := func(stored *table.Table, getTrialIndex func(row int) int) *table.Table {
		migrated := stored.Select(slices.Concat(settings, stored.Columns[max(stored.Index(table.Realization), 0):])...)
		for row, values := range migrated.Rows {
			for index, column := range settings {
				if !stored.Has(column) {
					values[index] = expected.Rows[getTrialIndex(row)][index]
				}
			}
		}
		return migrated
	}
	trialIndices := matchCurvesToTrials(results.Curves, results.Trials)
	results.Curves = insertSettings(results.Curves, func(row int) int { return trialIndices[row] })
	results.Trials = insertSettings(results.Trials, func(row int) int { return row })
	results.Summary = table.Summarize(results.Trials)
	return results, insertSettings(timings, func(row int) int { return row })
}

// matchCurvesToTrials returns the index of the trial of each row of curves. Both are in one order, and
// consecutive trials may have equal keys: the next one then starts where the first point's curve starts again.
func matchCurvesToTrials(curves, trials *table.Table) []int {
	keyColumns := append(trials.Settings(), table.Realization)
	getCurveKey, getTrialKey := curves.Keys(keyColumns...), trials.Keys(keyColumns...)
	hasSameCell := func(first, second int, column string) bool {
		return curves.At(first, column).Equal(curves.At(second, column))
	}
	indices := make([]int, curves.Len())
	trial, firstRow := 0, 0
	for row := range indices {
		isRestart := row > firstRow && hasSameCell(row, firstRow, table.Curve) && (!hasSameCell(row, row-1, table.Curve) || hasSameCell(row, firstRow, "x"))
		for trial < trials.Len()-1 && (isRestart || getCurveKey(row) != getTrialKey(trial)) {
			trial++
			firstRow, isRestart = row, false
		}
		indices[row] = trial
	}
	return indices
}

// migrateFormat1Truth returns the summary with the mean truth, where format 1 had the first realization's.
func migrateFormat1Truth(results table.Results) *table.Table {
	truths := table.Summarize(results.Trials).Numbers(table.Truth)
	return results.Summary.With(table.Truth, func(row int) float64 { return truths[row] })
}

package runner

import (
	"math"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
)

// A Difference compares two tables of trials, in the rows that both have.
type Difference struct {
	RowCount          int
	MaxEstimateChange float64
	IsIdentical       bool // in every column
}

// compareWithStored compares trials, whose CSV is text, with those in a results directory.
// RowCount is 0 if it has none that are intact.
func compareWithStored(directory string, trials *table.Table, text string) Difference {
	metadata, err := store.ReadMetadata(directory)
	if err != nil {
		return Difference{}
	}
	tables, err := store.ReadTables(directory, metadata)
	if err != nil {
		return Difference{}
	}
	if tables[store.TrialsFile] == text {
		return Difference{RowCount: trials.Len(), IsIdentical: true}
	}
	stored, err := parseTable(tables[store.TrialsFile])
	if err != nil {
		return Difference{}
	}
	keyColumns := append(trials.Settings(), table.Realization)
	getStoredKey, getKey := stored.Keys(keyColumns...), trials.Keys(keyColumns...)
	storedRows := make(map[string]int, stored.Len())
	for row := range stored.Len() {
		storedRows[getStoredKey(row)] = row
	}
	difference := Difference{IsIdentical: true}
	for row := range trials.Len() {
		storedRow, isShared := storedRows[getKey(row)]
		if !isShared {
			continue
		}
		difference.RowCount++
		change := math.Abs(stored.At(storedRow, experiments.EstimateColumn).Number - trials.At(row, experiments.EstimateColumn).Number)
		difference.MaxEstimateChange = max(difference.MaxEstimateChange, change)
		for index, column := range stored.Columns {
			difference.IsIdentical = difference.IsIdentical && stored.Rows[storedRow][index].Equal(trials.At(row, column))
		}
	}
	return difference
}

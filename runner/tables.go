package runner

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
)

// encodeTables formats the four tables as CSV.
func encodeTables(p *plan.Plan, results table.Results) (store.Tables, error) {
	tables := store.Tables{}
	for name, content := range map[string]*table.Table{
		store.TrialsFile:  results.Trials.Select(p.GetColumns()...),
		store.SummaryFile: results.Summary,
		store.CurvesFile:  results.Curves,
		store.TimingsFile: results.Trials.Select(append(results.Trials.Settings(), table.Realization, table.Seconds)...),
	} {
		var text strings.Builder
		if err := content.Write(&text); err != nil {
			return nil, err
		}
		tables[name] = text.String()
	}
	return tables, nil
}

func parseTable(text string) (*table.Table, error) {
	return table.Read(text, experiments.GetTextColumns()...)
}

// decodeTables parses the four tables, and checks that they have exactly the rows of the spec.
func decodeTables(directory string, tables store.Tables, p *plan.Plan, format int) (results table.Results, err error) {
	var timings *table.Table
	var group errgroup.Group
	for name, target := range map[string]**table.Table{
		store.TrialsFile: &results.Trials, store.SummaryFile: &results.Summary, store.CurvesFile: &results.Curves, store.TimingsFile: &timings,
	} {
		group.Go(func() (err error) {
			if *target, err = parseTable(tables[name]); err != nil {
				return fmt.Errorf("%s: %w", filepath.Join(directory, name), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return results, err
	}
	expected, curveCount := buildExpectedTables(p)
	if format == 1 {
		results, timings = migrateFormat1Settings(results, timings, expected.Trials)
	}
	if err := validateTables(directory, results, timings, expected, curveCount); err != nil {
		return results, err
	}
	if format == 1 {
		results.Summary = migrateFormat1Truth(results)
	}
	seconds := timings.Numbers(table.Seconds)
	results.Trials = results.Trials.Select(p.GetColumns()...).With(table.Seconds, func(row int) float64 { return seconds[row] })
	return results, nil
}

// buildExpectedTables returns the tables of a plan without their results, and the number of its curves.
func buildExpectedTables(p *plan.Plan) (expected table.Results, curveCount int) {
	expected = p.Tables(func(cellIndex, _ int) (rows []experiments.Row) {
		cell := p.Cells[cellIndex]
		for _, estimator := range cell.Estimators {
			rows = append(rows, experiments.Row{Estimator: estimator, Lambda: cell.Lambda})
			for _, extra := range cell.GetExtras(estimator) {
				curveCount += len(extra.Curves)
			}
		}
		return rows
	})
	return expected, curveCount
}

func validateTables(directory string, results table.Results, timings *table.Table, expected table.Results, curveCount int) error {
	trialKey := append(expected.Trials.Settings(), table.Realization)
	for _, file := range []struct {
		name                string
		actual, expected    *table.Table
		keyColumns, columns []string
	}{
		{store.TrialsFile, results.Trials, expected.Trials, trialKey, expected.Trials.Columns[:expected.Trials.Index(table.Seconds)]},
		{store.TimingsFile, timings, expected.Trials, trialKey, []string{table.Seconds}},
		{store.SummaryFile, results.Summary, expected.Summary, expected.Summary.Settings(), expected.Summary.Columns},
	} {
		path := filepath.Join(directory, file.name)
		if err := file.actual.RequireColumns("", file.columns...); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := validateRows(path, file.actual, file.expected, file.keyColumns); err != nil {
			return err
		}
	}
	if count := len(results.Curves.Groups(append(trialKey, table.Curve)...)); count != curveCount {
		return fmt.Errorf("%s has %d curves, expected %d", filepath.Join(directory, store.CurvesFile), count, curveCount)
	}
	return nil
}

func validateRows(path string, actual, expected *table.Table, keyColumns []string) error {
	if actual.Len() != expected.Len() {
		return fmt.Errorf("%s has %d rows, expected %d", path, actual.Len(), expected.Len())
	}
	getActualKey, getExpectedKey := actual.Keys(keyColumns...), expected.Keys(keyColumns...)
	for row := range actual.Len() {
		if getActualKey(row) != getExpectedKey(row) {
			return fmt.Errorf("%s: line %d does not have the settings of the spec's row %d", path, row+2, row+1)
		}
	}
	return nil
}

package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// A digest with more rows than maxUnreducedRowCount keeps only the best λ, and at most maxDigestRowCount rows.
const (
	maxUnreducedRowCount = 24
	maxDigestRowCount    = 48
)

// buildSummaryGrid returns rows of a summary with the settings that vary, and the main results.
func buildSummaryGrid(summary *table.Table) (grid Grid) {
	var plainColumns, resultColumns []string
	for _, column := range summary.Settings() {
		isAlwaysShown := column == table.Estimator || column == table.Lambda || column == table.Size
		if isAlwaysShown || len(summary.Groups(column)) > 1 && !isReciprocalOf(summary, column, plainColumns) {
			plainColumns = append(plainColumns, column)
		}
	}
	if hasNumber(summary, table.Truth) {
		plainColumns = append(plainColumns, table.Truth)
	}
	grid.Header = slices.Clone(plainColumns)
	for _, column := range []string{experiments.EstimateColumn, experiments.CostErrorColumn, experiments.PotentialErrorColumn} {
		if !hasNumber(summary, column+"_mean") {
			continue
		}
		label := getColumnLabel(column)
		if slices.ContainsFunc(summary.Numbers(column+"_sd"), func(sd float64) bool { return sd > 0 }) {
			label += " ± sd"
		}
		resultColumns, grid.Header = append(resultColumns, column), append(grid.Header, label)
	}
	for row := range summary.Len() {
		var cells []string
		for _, column := range plainColumns {
			cells = append(cells, formatValue(summary.At(row, column), 5))
		}
		for _, column := range resultColumns {
			cell := formatValue(summary.At(row, column+"_mean"), 4)
			if sd := summary.At(row, column+"_sd"); sd.Number > 0 {
				cell += " ± " + formatValue(sd, 2)
			}
			cells = append(cells, cell)
		}
		grid.Rows = append(grid.Rows, cells)
	}
	return grid
}

// isReciprocalOf reports whether a column only repeats one of the others, as h = 1/m does.
func isReciprocalOf(summary *table.Table, column string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return slices.EqualFunc(summary.Numbers(column), summary.Numbers(other), func(a, b float64) bool { return math.Abs(a*b-1) < table.MatchTolerance })
	})
}

func hasNumber(rows *table.Table, column string) bool {
	return slices.ContainsFunc(rows.Numbers(column), func(value float64) bool { return !math.IsNaN(value) })
}

func getColumnLabel(name string) string {
	column, _ := experiments.GetColumn(name)
	return cmp.Or(column.Label, name)
}

func formatValue(value table.Value, digits int) string {
	if math.IsNaN(value.Number) || value.Number == math.Trunc(value.Number) {
		return value.String()
	}
	return fmt.Sprintf("%.*g", digits, value.Number)
}

// BuildDigest returns the few rows that sum up a run: those at each sweep's largest size and, if they
// are still many, at the best λ. A last column says which error chose each best λ.
func BuildDigest(s *spec.Spec, summary *table.Table) Grid {
	largest, title := &table.Table{Columns: summary.Columns}, "At the largest size"
	for _, rows := range summary.Groups(table.Sweep, table.Dimension) {
		sizes := rows.Numbers(table.Size)
		maxSize := slices.Max(sizes)
		largest.Rows = append(largest.Rows, rows.Filter(func(row int) bool { return !(sizes[row] < maxSize) }).Rows...)
	}
	kept, remarks := largest, findBestLambdas(s, largest)
	settings := largest.Settings()
	if getKey := largest.Keys(settings...); largest.Len() > maxUnreducedRowCount && len(remarks) > 0 {
		kept = largest.Filter(func(row int) bool {
			remark, isCompared := remarks[getKey(row)]
			return !isCompared || remark != ""
		})
		title += ", and the λ with the least error against the truth"
	}
	title += ":"
	if kept.Len() > maxDigestRowCount {
		title += fmt.Sprintf(" the first %d of %d rows", maxDigestRowCount, kept.Len())
		kept.Rows = kept.Rows[:maxDigestRowCount]
	}
	grid := buildSummaryGrid(kept)
	grid.Title = title
	if getKey := kept.Keys(settings...); len(remarks) > 0 {
		grid.Header = append(grid.Header, "best λ")
		for row := range grid.Rows {
			grid.Rows[row] = append(grid.Rows[row], remarks[getKey(row)])
		}
	}
	return grid
}

// findBestLambdas has an entry for the key of each row that is compared with other values of λ: the
// error that chose it if it is the best, and otherwise "".
func findBestLambdas(s *spec.Spec, summary *table.Table) map[string]string {
	remarks, settings := map[string]string{}, summary.Settings()
	others := slices.DeleteFunc(slices.Clone(settings), func(column string) bool { return column == table.Lambda })
	for _, rows := range summary.Groups(others...) {
		criterion := findBestCriterion(s, rows)
		if rows.Len() == 1 || criterion == "" {
			continue
		}
		all, err := table.Selection{Best: table.Lambda}.GetSeriesOfSettings(rows, table.Lambda, criterion+"_mean")
		if err != nil {
			continue
		}
		getKey, best := rows.Keys(settings...), all[0].Points[0]
		for row := range rows.Len() {
			remarks[getKey(row)] = ""
		}
		remark := "by " + getColumnLabel(criterion)
		if best.AtEdge {
			remark += ", at the edge"
		}
		remarks[best.Rows.Keys(settings...)(0)] = remark
	}
	return remarks
}

// findBestCriterion returns the error by which the first panel or claim on the rows' sweep compares
// them, or the first default error that they have, or "".
func findBestCriterion(s *spec.Spec, rows *table.Table) string {
	var views []spec.View
	for _, panel := range s.Panels {
		views = append(views, panel.View)
	}
	for _, c := range s.Claims {
		views = append(views, c.View)
	}
	var candidates []string
	for _, view := range views {
		if len(view.Sweep) == 0 || slices.Contains(view.Sweep, rows.At(0, table.Sweep).Text) {
			candidates = append(candidates, cmp.Or(view.GetBestCriterion(view.Y), experiments.PotentialErrorColumn))
		}
	}
	for _, name := range append(candidates, s.Plan.GetDefaultQuantities()...) {
		if column, _ := experiments.GetColumn(name); column.IsError && hasNumber(rows, name+"_mean") {
			return name
		}
	}
	return ""
}

// BuildFrontierGrids returns, for each panel that shows a frontier, the setting of each of its points.
func BuildFrontierGrids(s *spec.Spec, results table.Results) (grids []Grid) {
	for _, panel := range s.Panels {
		if panel.Show != "frontier" {
			continue
		}
		panel.X, panel.Y = cmp.Or(panel.X, table.Size), cmp.Or(panel.Y, experiments.PotentialErrorColumn)
		all, _ := figure.GetFrontier(panel, results) // building the figure reports the error
		grid := Grid{Title: "The settings on the frontier:", Header: []string{table.Estimator, panel.X, panel.Y, table.Size, table.Lambda}}
		for _, series := range all {
			for _, point := range series.Points {
				grid.Rows = append(grid.Rows, []string{
					series.GetValue(table.Estimator).Text, formatValue(table.Number(point.X), 3), formatValue(table.Number(point.Mean), 3),
					point.Rows.At(0, table.Size).String(), formatValue(point.Rows.At(0, table.Lambda), 3),
				})
			}
		}
		grids = append(grids, grid)
	}
	return grids
}

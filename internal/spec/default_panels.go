package spec

import (
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// GetDefaultPanels returns, for each sweep, a panel of each default quantity against the setting
// that has the most values, with a series for each value of the other settings.
func (s *Spec) GetDefaultPanels(trials *table.Table) (panels []Panel) {
	for _, rows := range trials.Groups(table.Sweep) {
		p := Panel{Sweep: []string{rows.At(0, table.Sweep).Text}}
		p.X, p.By = s.chooseDefaultAxes(rows)
		if len(s.Sweeps) > 1 {
			p.Title = p.Sweep[0]
		}
		quantities := slices.DeleteFunc(s.Plan.GetDefaultQuantities(), func(column string) bool { return !hasNumber(rows, column) })
		if len(quantities) == 0 {
			quantities = []string{experiments.EstimateColumn}
		}
		for _, p.Y = range quantities {
			panels = append(panels, p)
		}
	}
	return panels
}

func hasNumber(rows *table.Table, column string) bool {
	return slices.ContainsFunc(rows.Numbers(column), func(value float64) bool { return !math.IsNaN(value) })
}

// chooseDefaultAxes returns the x of a default panel, and the other settings that vary.
func (s *Spec) chooseDefaultAxes(rows *table.Table) (x string, by []string) {
	// The size axes determine each other. The last one with values stands for them all, and wins a tie.
	var columns []string
	sizeAxes := s.GetKind().SizeAxes
	for _, column := range sizeAxes {
		if axis, _ := experiments.GetAxis(column); hasNumber(rows, column) && (columns == nil || axis.IsReciprocal) {
			columns = []string{column}
		}
	}
	for _, column := range slices.Concat([]string{table.Lambda}, s.Plan.Settings) {
		if column != table.Seed && !slices.Contains(sizeAxes, column) && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	counts := map[string]int{}
	for _, column := range columns {
		counts[column] = countGivenValues(rows, column)
		if hasNumber(rows, column) && (x == "" || counts[column] > counts[x]) {
			x = column
		}
	}
	return x, slices.DeleteFunc(columns, func(column string) bool { return column == x || counts[column] < 2 })
}

// countGivenValues returns how many values of a setting the spec gives. A formula's results do not count,
// and neither does the absent λ of an estimator that has none.
func countGivenValues(rows *table.Table, column string) int {
	axis, _ := experiments.GetAxis(column)
	isAboutLambda := column == table.Lambda || axis.RuleOf == table.Lambda
	settings := rows.Settings()
	ruleIndex := slices.IndexFunc(settings, func(other string) bool {
		otherAxis, _ := experiments.GetAxis(other)
		return otherAxis.RuleOf == column
	})
	return len(rows.Filter(func(row int) bool {
		isComputed := ruleIndex >= 0 && !rows.At(row, settings[ruleIndex]).Empty()
		return !isComputed && (!isAboutLambda || rows.At(row, table.Lambda).Number != 0)
	}).Groups(column))
}

package tabulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// A Summary is the estimators of one run side by side, in two forms.
type Summary struct {
	Grids []Grid       // one for each sweep and quantity
	Tidy  *table.Table // a row for each setting and quantity, with the same rounding
}

// getDefaultQuantities returns the errors that the trials have or, without a truth, the estimate.
func getDefaultQuantities(trials *table.Table) []string {
	quantities := slices.DeleteFunc([]string{experiments.CostErrorColumn, experiments.PotentialErrorColumn}, func(name string) bool { return !hasValues(trials, name) })
	if len(quantities) == 0 {
		return []string{experiments.EstimateColumn}
	}
	return quantities
}

// Summarize returns the mean ± standard deviation of each quantity, with a column for each estimator.
// getLabel returns the heading of an estimator.
func Summarize(trials *table.Table, quantities []string, getLabel func(estimator string) string) (*Summary, error) {
	if err := validateQuantities(trials, quantities); err != nil {
		return nil, err
	}
	if len(quantities) == 0 {
		quantities = getDefaultQuantities(trials)
	}
	summary := &Summary{Tidy: &table.Table{Columns: append(trials.Settings(), "quantity", "mean", "sd", table.Realizations, "best")}}
	for _, sweep := range trials.Groups(table.Sweep) {
		for _, quantity := range quantities {
			settings := slices.DeleteFunc(splitSettings(sweep), func(s setting) bool { return !hasValues(s.trials, quantity) })
			if len(settings) > 0 {
				summary.addGrid(settings, quantity, getLabel)
			}
		}
	}
	if len(summary.Grids) == 0 {
		return nil, fmt.Errorf("the selected rows have no value of %s; choose another --quantity", strings.Join(quantities, ", "))
	}
	return summary, nil
}

// groupRows returns the settings that share a row of the grid. An estimator without λ is in the row of every λ.
func groupRows(settings []setting, axes []string) (rows [][]setting) {
	otherAxes := slices.DeleteFunc(slices.Clone(axes), func(axis string) bool { return axis == table.Lambda || axis == table.LambdaRule })
	rowByKey, rowsByOtherKey := map[string]int{}, map[string][]int{}
	for _, hasLambda := range []bool{true, false} {
		for _, s := range settings {
			if s.getValue(table.Lambda).Empty() == hasLambda {
				continue
			}
			key, otherKey := s.getKey(axes), s.getKey(otherAxes)
			targets := rowsByOtherKey[otherKey]
			if row, ok := rowByKey[key]; ok && hasLambda {
				targets = []int{row}
			} else if hasLambda || targets == nil {
				targets, rowByKey[key] = []int{len(rows)}, len(rows)
				rowsByOtherKey[otherKey] = append(rowsByOtherKey[otherKey], len(rows))
				rows = append(rows, nil)
			}
			for _, row := range targets {
				rows[row] = append(rows[row], s)
			}
		}
	}
	return rows
}

// computeLoss returns what the best estimator minimizes, or NaN if the quantity has no best value.
// The columns on a logarithmic scale are errors and costs.
func computeLoss(s setting, quantity string, mean float64) float64 {
	if quantity == experiments.EstimateColumn {
		return math.Abs(mean - s.summarizeQuantity(experiments.TruthColumn).mean)
	}
	if column, _ := experiments.GetColumn(quantity); column.IsLogarithmic {
		return mean
	}
	return math.NaN()
}

func (summary *Summary) addGrid(settings []setting, quantity string, getLabel func(string) string) {
	var grid Grid
	var axes, constants []string
	var formatters []func(table.Value) Cell
	for _, axis := range settings[0].trials.Settings() {
		values, formatValue := getDistinctValues(settings, axis), newAxisFormatter(settings, axis)
		switch {
		case axis == table.Estimator || len(values) == 0:
		case isVarying(settings, axis):
			axes, formatters = append(axes, axis), append(formatters, formatValue)
			grid.Header = append(grid.Header, newAxisHeader(axis))
		default:
			constants = append(constants, newAxisHeader(axis).Text+" = "+formatValue(values[0]).formatPlain())
		}
	}
	grid.LabelCount = len(axes)
	estimators := getDistinctValues(settings, table.Estimator)
	for _, estimator := range estimators {
		grid.Header = append(grid.Header, Cell{Text: cmp.Or(getLabel(estimator.String()), estimator.String())})
	}
	var counts []int
	hasBold := false
	for _, members := range groupRows(settings, axes) {
		row := slices.Repeat([]Cell{newMeasurement(math.NaN(), 0)}, len(grid.Header))
		for index, axis := range axes {
			row[index] = formatters[index](members[0].getValue(axis))
		}
		statistics, losses := make([]statistic, len(members)), make([]float64, len(members))
		for index, s := range members {
			statistics[index] = s.summarizeQuantity(quantity)
			losses[index] = computeLoss(s, quantity, statistics[index].mean)
		}
		for index, s := range members {
			cell := newMeasurement(statistics[index].mean, statistics[index].deviation)
			cell.IsBold = losses[index] == slices.Min(losses) && losses[index] < slices.Max(losses)
			row[len(axes)+slices.IndexFunc(estimators, s.getValue(table.Estimator).Equal)] = cell
			counts, hasBold = append(counts, statistics[index].count), hasBold || cell.IsBold
			summary.addTidyRow(members[0], s, quantity, cell, statistics[index].count)
		}
		grid.Rows = append(grid.Rows, row)
	}
	grid.Caption = formatCaption(quantity, constants, counts, hasBold)
	summary.Grids = append(summary.Grids, grid)
}

func formatCaption(quantity string, constants []string, counts []int, hasBold bool) string {
	caption := fmt.Sprintf("%s (%s)", getQuantityLabel(quantity), strings.Join(constants, ", "))
	if least, most := slices.Min(counts), slices.Max(counts); least < most {
		caption += fmt.Sprintf(": mean ± sd of %d to %d realizations", least, most)
	} else if most > 1 {
		caption += fmt.Sprintf(": mean ± sd of %d realizations", most)
	}
	if hasBold && quantity == experiments.EstimateColumn {
		caption += "; bold: the mean nearest the truth"
	} else if hasBold {
		caption += "; bold: the least mean of the row"
	}
	return caption
}

// addTidyRow adds the cell of s, under the settings of the first member of its row.
func (summary *Summary) addTidyRow(first, s setting, quantity string, cell Cell, count int) {
	var row []table.Value
	for _, axis := range s.trials.Settings() {
		if axis == table.Estimator {
			row = append(row, s.getValue(axis))
		} else {
			row = append(row, first.getValue(axis))
		}
	}
	parseDigits := func(digits string) table.Value {
		number, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", cmp.Or(digits, "0"), cell.Exponent), 64)
		return table.Number(number)
	}
	row = append(row, table.Text(quantity), parseDigits(cell.Text), parseDigits(cell.Spread), table.Number(float64(count)), table.Text(strings.ToUpper(strconv.FormatBool(cell.IsBold))))
	summary.Tidy.Rows = append(summary.Tidy.Rows, row)
}

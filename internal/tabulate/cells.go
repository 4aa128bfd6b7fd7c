package tabulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/suggest"
	"github.com/w2lab/w2lab/internal/table"
)

// A setting is the trials that differ only in their realization.
type setting struct{ trials *table.Table }

func splitSettings(trials *table.Table) (settings []setting) {
	for _, group := range trials.Groups(trials.Settings()...) {
		settings = append(settings, setting{group})
	}
	return settings
}

// getValue returns the setting's value on an axis. An automatic λ is the text "auto", which stands
// for its rule too, and an estimator without λ has an empty one.
func (s setting) getValue(axis string) table.Value {
	value, isAutomatic := s.trials.At(0, axis), s.trials.At(0, table.LambdaRule).Text == table.Auto
	switch {
	case axis == table.Lambda && isAutomatic:
		return table.Text(table.Auto)
	case axis == table.Lambda && value.Number == 0, axis == table.LambdaRule && isAutomatic:
		return table.Text("")
	}
	return value
}

func (s setting) getKey(axes []string) string {
	var key strings.Builder
	for _, axis := range axes {
		key.WriteString(s.getValue(axis).String())
		key.WriteByte(0)
	}
	return key.String()
}

// A statistic summarizes one quantity over a setting's realizations. Without any, mean is NaN.
type statistic struct {
	mean, deviation float64
	count           int
}

func (s setting) summarizeQuantity(quantity string) (result statistic) {
	values := slices.DeleteFunc(s.trials.Numbers(quantity), math.IsNaN)
	result.mean, result.deviation = table.MeanSD(values)
	result.count = len(values)
	return result
}

// getDistinctValues returns the non-empty values of an axis, in order of first appearance.
func getDistinctValues(settings []setting, axis string) (values []table.Value) {
	isSeen := map[string]bool{"": true}
	for _, s := range settings {
		if value := s.getValue(axis); !isSeen[value.String()] {
			isSeen[value.String()] = true
			values = append(values, value)
		}
	}
	return values
}

// isVarying reports whether an axis tells settings apart. An estimator without λ does not make λ vary.
func isVarying(settings []setting, axis string) bool {
	count := len(getDistinctValues(settings, axis))
	hasEmptyValue := slices.ContainsFunc(settings, func(s setting) bool { return s.getValue(axis).Empty() })
	return count > 1 || count == 1 && hasEmptyValue && axis != table.Lambda && axis != table.LambdaRule
}

// minSettingDigits is the number of digits shown of a setting, unless more are needed to tell two apart.
const minSettingDigits = 3

// newAxisFormatter returns a function that formats the values that the settings have on an axis.
func newAxisFormatter(settings []setting, name string) func(table.Value) Cell {
	axis, _ := experiments.GetAxis(name)
	values := getDistinctValues(settings, name)
	digits := minSettingDigits
	formatValue := func(value table.Value) Cell {
		if math.IsNaN(value.Number) {
			return Cell{Text: cmp.Or(axis.ValueLabels[value.Text], value.Text, "–")}
		}
		if value.Number == math.Trunc(value.Number) && math.Abs(value.Number) < 1e15 {
			return Cell{Text: value.String(), IsNumber: true}
		}
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value.Number, 'g', digits, 64), "e")
		power, _ := strconv.Atoi(exponent)
		return Cell{Text: mantissa, Exponent: power, IsNumber: true}
	}
	for ; digits < 17; digits++ {
		cells := map[Cell]bool{}
		for _, value := range values {
			cells[formatValue(value)] = true
		}
		if len(cells) == len(values) {
			break
		}
	}
	return formatValue
}

func newAxisHeader(name string) Cell {
	axis, _ := experiments.GetAxis(name)
	return Cell{Text: cmp.Or(axis.Label, name), IsSymbol: axis.IsSymbol}
}

func getQuantityLabel(name string) string {
	column, _ := experiments.GetColumn(name)
	return cmp.Or(column.Label, name)
}

func hasValues(trials *table.Table, quantity string) bool {
	return slices.ContainsFunc(trials.Numbers(quantity), func(x float64) bool { return !math.IsNaN(x) })
}

// validateQuantities checks that each name is a result column of the trials.
func validateQuantities(trials *table.Table, quantities []string) error {
	results := trials.Columns[min(len(trials.Settings())+1, len(trials.Columns)):]
	for _, name := range quantities {
		if !slices.Contains(results, name) {
			return fmt.Errorf("--quantity: the results have no column %q; %s", name, suggest.Hint(name, results))
		}
	}
	return nil
}

// FilterTrials returns the trials that satisfy every condition of the form axis=value[,value...].
func FilterTrials(trials *table.Table, conditions []string) (*table.Table, error) {
	for _, condition := range conditions {
		axis, list, ok := strings.Cut(condition, "=")
		axis = strings.TrimSpace(axis)
		if !ok {
			return nil, fmt.Errorf("--where is %q; expected setting=value, such as n=100,1000", condition)
		}
		if !slices.Contains(trials.Settings(), axis) {
			return nil, fmt.Errorf("--where: the results have no setting %q; %s", axis, suggest.Hint(axis, trials.Settings()))
		}
		settings := splitSettings(trials)
		values, formatValue := getDistinctValues(settings, axis), newAxisFormatter(settings, axis)
		isSelected := map[string]bool{"": axis == table.Lambda || axis == table.LambdaRule} // an estimator without λ belongs to every λ
		for item := range strings.SplitSeq(list, ",") {
			item = strings.TrimSpace(item)
			number, err := strconv.ParseFloat(item, 64)
			var known []string
			index := slices.IndexFunc(values, func(value table.Value) bool {
				known = append(known, cmp.Or(value.Text, formatValue(value).formatPlain()))
				return item == known[len(known)-1] || err == nil && number == value.Number
			})
			if index < 0 {
				return nil, fmt.Errorf("--where: no row has %s = %s; choose from %s", axis, item, strings.Join(known, ", "))
			}
			isSelected[values[index].String()] = true
		}
		trials = &table.Table{Columns: trials.Columns}
		for _, s := range settings {
			if isSelected[s.getValue(axis).String()] {
				trials.Rows = append(trials.Rows, s.trials.Rows...)
			}
		}
	}
	return trials, nil
}

package tabulate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// A Comparison is the differences between the means of two runs, A and B.
type Comparison struct {
	Differences []Difference `json:"differences"`
	// UnmatchedCounts is the number of settings that only A has, and that only B has.
	UnmatchedCounts [2]int `json:"unmatched"`
	Grids           []Grid `json:"-"` // one for each sweep and quantity
}

// A Difference compares one quantity at one setting.
type Difference struct {
	Settings   map[string]any `json:"settings"` // a pair of values where A and B differ
	Quantity   string         `json:"quantity"`
	A          float64        `json:"a"`
	B          float64        `json:"b"`
	Difference float64        `json:"difference"` // B − A
	// StandardError is √(sd_A²/k_A + sd_B²/k_B) for k realizations: that of independent runs.
	StandardError float64 `json:"standard_error"`
	// Z is Difference over StandardError, or nil if the means differ and a standard error is unknown or 0.
	Z *float64 `json:"z"`
}

// Compare matches the settings of two runs, and compares the quantities (by default the estimate and
// its errors). An axis with one value in each run need not agree: it is what the runs vary.
func Compare(a, b *table.Table, quantities []string) (*Comparison, error) {
	if err := errors.Join(validateQuantities(a, quantities), validateQuantities(b, quantities)); err != nil {
		return nil, err
	}
	if len(quantities) == 0 {
		quantities = slices.Compact(append([]string{experiments.EstimateColumn}, getDefaultQuantities(a)...))
	}
	c := &Comparison{UnmatchedCounts: [2]int{len(splitSettings(a)), len(splitSettings(b))}}
	sweepsA, sweepsB := a.Groups(table.Sweep), b.Groups(table.Sweep)
	for _, sweepA := range sweepsA {
		for _, sweepB := range sweepsB {
			if len(sweepsA)+len(sweepsB) == 2 || sweepA.At(0, table.Sweep).Equal(sweepB.At(0, table.Sweep)) {
				c.compareSweeps([2][]setting{splitSettings(sweepA), splitSettings(sweepB)}, quantities)
			}
		}
	}
	if len(c.Differences) == 0 {
		return nil, fmt.Errorf("the two runs have no setting in common with a value of %s; compare runs that share a sweep's name, sizes and estimators", strings.Join(quantities, ", "))
	}
	return c, nil
}

// getMatchingAxes returns all axes of two sweeps, and those on which matched settings must agree.
func getMatchingAxes(sweeps [2][]setting) (all, matching []string) {
	axesA, axesB := sweeps[0][0].trials.Settings(), sweeps[1][0].trials.Settings()
	for _, axis := range slices.Concat(axesA, axesB) {
		if slices.Contains(all, axis) {
			continue
		}
		all = append(all, axis)
		if slices.Contains(axesA, axis) && slices.Contains(axesB, axis) && (isVarying(sweeps[0], axis) || isVarying(sweeps[1], axis)) {
			matching = append(matching, axis)
		}
	}
	// A λ from a formula follows from the rule and the other axes, and so differs if the rules do.
	isFormula := func(sweep []setting) bool {
		return !slices.ContainsFunc(sweep, func(s setting) bool { return !s.getValue(table.Lambda).Empty() && s.getValue(table.LambdaRule).Empty() })
	}
	if isFormula(sweeps[0]) && isFormula(sweeps[1]) {
		matching = slices.DeleteFunc(matching, func(axis string) bool { return axis == table.Lambda })
	}
	return all, matching
}

func (c *Comparison) compareSweeps(sweeps [2][]setting, quantities []string) {
	axes, matchingAxes := getMatchingAxes(sweeps)
	candidates := map[string][]setting{}
	for _, s := range sweeps[1] {
		candidates[s.getKey(matchingAxes)] = append(candidates[s.getKey(matchingAxes)], s)
	}
	var pairs [][2]setting
	isMatched := map[setting]bool{}
	for _, first := range sweeps[0] {
		for _, second := range candidates[first.getKey(matchingAxes)] {
			pairs = append(pairs, [2]setting{first, second})
			for side, s := range pairs[len(pairs)-1] {
				if !isMatched[s] {
					isMatched[s] = true
					c.UnmatchedCounts[side]--
				}
			}
		}
	}
	for _, quantity := range quantities {
		c.addGrid(sweeps, pairs, axes, quantity)
	}
}

// formatBoth returns the cell of an axis on which A and B may differ.
func formatBoth(a, b table.Value, formatValue func(table.Value) Cell) Cell {
	switch {
	case a.Empty():
		return formatValue(b)
	case b.Empty() || a.Equal(b):
		return formatValue(a)
	}
	return Cell{Text: formatValue(a).formatPlain() + " → " + formatValue(b).formatPlain()}
}

func (c *Comparison) addGrid(sweeps [2][]setting, pairs [][2]setting, axes []string, quantity string) {
	var grid Grid
	var shownAxes, constants []string
	var formatters []func(table.Value) Cell
	for _, axis := range axes {
		formatValue := newAxisFormatter(slices.Concat(sweeps[0], sweeps[1]), axis)
		valuesA, valuesB := append(getDistinctValues(sweeps[0], axis), table.Text("")), append(getDistinctValues(sweeps[1], axis), table.Text(""))
		if isVarying(sweeps[0], axis) || isVarying(sweeps[1], axis) {
			shownAxes, formatters = append(shownAxes, axis), append(formatters, formatValue)
			grid.Header = append(grid.Header, newAxisHeader(axis))
		} else if !valuesA[0].Empty() || !valuesB[0].Empty() {
			constants = append(constants, newAxisHeader(axis).Text+" = "+formatBoth(valuesA[0], valuesB[0], formatValue).formatPlain())
		}
	}
	grid.LabelCount = len(shownAxes)
	grid.Header = append(grid.Header, Cell{Text: "A"}, Cell{Text: "B"}, Cell{Text: "B − A"}, Cell{Text: "z"})
	grid.Caption = fmt.Sprintf("%s (%s): means ± one standard error; z is B − A in standard errors", getQuantityLabel(quantity), strings.Join(constants, ", "))
	for _, pair := range pairs {
		a, b := pair[0].summarizeQuantity(quantity), pair[1].summarizeQuantity(quantity)
		if difference := b.mean - a.mean; math.IsNaN(difference) || math.IsInf(difference, 0) {
			continue
		}
		d := newDifference(pair, axes, quantity, a, b)
		var row []Cell
		for index, axis := range shownAxes {
			row = append(row, formatBoth(pair[0].getValue(axis), pair[1].getValue(axis), formatters[index]))
		}
		z := newMeasurement(math.NaN(), 0)
		if d.Z != nil {
			z = Cell{Text: fmt.Sprintf("%.1f", math.Round(*d.Z*10)/10+0), IsNumber: true}
		}
		row = append(row, newMeasurement(a.mean, a.getStandardError()), newMeasurement(b.mean, b.getStandardError()), newMeasurement(d.Difference, d.StandardError), z)
		grid.Rows, c.Differences = append(grid.Rows, row), append(c.Differences, d)
	}
	if len(grid.Rows) > 0 {
		c.Grids = append(c.Grids, grid)
	}
}

func (s statistic) getStandardError() float64 { return s.deviation / math.Sqrt(float64(s.count)) }

func newDifference(pair [2]setting, axes []string, quantity string, a, b statistic) Difference {
	d := Difference{Settings: map[string]any{}, Quantity: quantity, A: a.mean, B: b.mean, Difference: b.mean - a.mean}
	if min(a.count, b.count) > 1 {
		d.StandardError = math.Hypot(a.getStandardError(), b.getStandardError())
	}
	if d.Difference == 0 {
		d.Z = new(0.0)
	} else if d.StandardError > 0 {
		d.Z = new(d.Difference / d.StandardError)
	}
	for _, axis := range axes {
		var values []any
		for _, s := range pair {
			if value := s.getValue(axis); value.Text != "" {
				values = append(values, value.Text)
			} else if !value.Empty() {
				values = append(values, value.Number)
			}
		}
		if values = slices.Compact(values); len(values) == 1 {
			d.Settings[axis] = values[0]
		} else if len(values) == 2 {
			d.Settings[axis] = values
		}
	}
	return d
}

// noticeableZ is the size of z that about 5% of differences exceed between independent runs of one spec.
const noticeableZ = 2

// FormatConclusion returns a few lines that count the large differences and the unmatched settings.
func (c *Comparison) FormatConclusion() string {
	var largest float64
	var scoredCount, noticeableCount int
	for _, d := range c.Differences {
		if d.Z == nil {
			continue
		}
		scoredCount++
		if largest = max(largest, math.Abs(*d.Z)); math.Abs(*d.Z) > noticeableZ {
			noticeableCount++
		}
	}
	text := fmt.Sprintf("%d of %d differences exceed %d standard errors; the largest |z| is %.1f.\n", noticeableCount, scoredCount, noticeableZ, largest)
	if count := len(c.Differences) - scoredCount; count > 0 {
		text += fmt.Sprintf("%d differences have no z, since a run has a single realization there, or no spread.\n", count)
	}
	if c.UnmatchedCounts != [2]int{} {
		text += fmt.Sprintf("Not compared: %d settings that only A has, and %d that only B has.\n", c.UnmatchedCounts[0], c.UnmatchedCounts[1])
	}
	return text
}

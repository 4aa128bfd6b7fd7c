package claim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// comparisonKeys are the keys that bounds and identities share.
type comparisonKeys struct {
	spec.ClaimKeys
	Within     formula.Formula `json:"within,omitzero"`                          // the distance by which y may pass a limit
	Average    string          `json:"average,omitempty"`                        // a setting over which y is averaged
	RelativeTo string          `json:"relative_to,omitempty" oneof:"$estimator"` // by whose mean y it is divided
}

// A limit is a formula that y must not pass, on one side or on both.
type limit struct {
	key, wording     string
	formula          formula.Formula
	isLower, isUpper bool
}

// An observation is one value that is compared with the limits, whose formulas are averaged over its rows.
type observation struct {
	value float64
	rows  *table.Table
}

func (c *comparisonKeys) Resolve(s *spec.Spec) error {
	switch {
	case c.Average == "":
		return nil
	case c.Average == table.Dimension || c.Average == table.Seed || c.Average == c.Best || slices.Contains(c.By, c.Average):
		return keyerror.Errorf("average", "average has no effect, since each verdict has one value of %s; choose another setting", c.Average)
	case !slices.Contains(s.Plan.Settings, c.Average):
		return keyerror.Errorf("average", "average must name one of the settings %v, got %q", s.Plan.Settings, c.Average)
	}
	return nil
}

func (c *comparisonKeys) describeQuantity() string {
	quantity := c.Y
	if c.Average != "" {
		quantity += " averaged over " + c.Average
	}
	if c.RelativeTo != "" {
		quantity += " relative to " + c.RelativeTo
	}
	return quantity
}

// selectSeriesOfView returns the series of the claim's own view, or of that of its baseline.
func (c *comparisonKeys) selectSeriesOfView(input Input, view spec.View, limits []limit) ([]table.Series, error) {
	formulas := []formula.Formula{c.Within}
	for _, l := range limits {
		formulas = append(formulas, l.formula)
	}
	rows, err := input.SelectRows(view, formulas...)
	if err != nil {
		return nil, err
	}
	for _, l := range append(limits, limit{key: "within", formula: c.Within}) {
		if err := rows.RequireColumns(l.key, l.formula.GetVariables()...); err != nil {
			return nil, err
		}
	}
	return groupSettings(view, rows)
}

// groupSettings returns the series of rows that are filtered already, with a point for each setting.
func groupSettings(view spec.View, rows *table.Table) ([]table.Series, error) {
	return getGrouping(view.Selection, rows).GetSeriesOfSettings(rows, view.X, view.Y)
}

func (c *comparisonKeys) selectSeries(input Input, limits []limit) ([]table.Series, error) {
	all, err := c.selectSeriesOfView(input, c.View, limits)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(series table.Series) bool { return series.GetValue(table.Estimator).Text == c.RelativeTo })
	if len(all) == 0 {
		return nil, keyerror.Errorf("relative_to", "relative_to must differ from the selected estimator, got %s", c.RelativeTo)
	}
	return all, nil
}

// compareSeries returns the verdict of the observation that comes closest to a limit, or passes it furthest.
func (c *comparisonKeys) compareSeries(input Input, series table.Series, limits []limit) (Verdict, error) {
	observations, err := c.getObservations(input, series, limits)
	if err != nil {
		return Verdict{}, err
	}
	v := Verdict{Found: "no value", Summary: "no value"}
	reason, leastMargin, canFail := describeMissingRows(series, c.Y), math.Inf(1), false
	column, _ := experiments.GetColumn(c.Y)
	for _, o := range observations {
		within := evaluateMean(c.Within, o.rows)
		for _, l := range limits {
			bound := evaluateMean(l.formula, o.rows)
			margin := l.computeDistance(o.value, bound) + within
			canFail = canFail || l.isUpper || !column.IsError || bound > within
			if math.IsNaN(margin) || math.IsInf(margin, 0) {
				reason = cmp.Or(reason, "a formula has no value in some rows; choose rows that have all its columns")
			} else if margin < leastMargin {
				leastMargin = margin
				v.describeComparison(l, o.value, bound, within, margin)
			}
		}
	}
	if !canFail {
		reason = cmp.Or(reason, fmt.Sprintf("%s is never negative, so the bound cannot fail; a lower bound above 0 would settle it", c.Y))
	}
	v.SetOutcome(leastMargin >= 0, reason)
	return v, nil
}

// computeDistance returns how far the value is on the allowed side of the bound.
func (l limit) computeDistance(value, bound float64) float64 {
	switch {
	case l.isLower && l.isUpper:
		return -math.Abs(value - bound)
	case l.isLower:
		return value - bound
	}
	return bound - value
}

func (v *Verdict) describeComparison(l limit, value, bound, within, margin float64) {
	v.Summary = fmt.Sprintf("%.4g %s %.4g", value, l.wording, bound)
	v.Found, v.Margin, v.Slack = fmt.Sprintf("%s, slack %.2g", v.Summary, margin), &margin, margin
	if bound != 0 {
		v.Slack = margin / math.Abs(bound)
		v.Found += fmt.Sprintf(" (%.1f%%)", 100*v.Slack)
	}
	if within != 0 {
		v.Summary += fmt.Sprintf(", margin %.2g", within)
	}
}

// evaluateMean returns the mean of a formula over the rows: 0 for an absent formula, and NaN if a row gives no value.
func evaluateMean(f formula.Formula, rows *table.Table) float64 {
	if f.IsZero() {
		return 0
	}
	values := make([]float64, rows.Len())
	for row := range values {
		var err error
		if values[row], err = f.Evaluate(rows.Variables(row)); err != nil {
			return math.NaN()
		}
	}
	mean, _ := table.MeanSD(values)
	return mean
}

// getObservations returns y in each row or, with average or relative_to, a mean or a ratio of means.
func (c *comparisonKeys) getObservations(input Input, series table.Series, limits []limit) (observations []observation, err error) {
	if c.Average != "" || c.RelativeTo != "" {
		return c.getAggregatedObservations(input, series, limits)
	}
	for _, point := range series.Points {
		for row, value := range point.Rows.Numbers(c.Y) {
			observations = append(observations, observation{value, &table.Table{Columns: point.Rows.Columns, Rows: point.Rows.Rows[row : row+1]}})
		}
	}
	return observations, nil
}

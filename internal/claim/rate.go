package claim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/rate"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { RegisterType("rate", func() Definition { return new(rateClaim) }, "exponent") }

// The relations of a fitted slope to the exponent.
const (
	atLeastRelation = "at_least"
	equalRelation   = "equal"
	fasterRelation  = "faster"
)

// The margins were fixed before any slope was fitted; docs/checking.md states them.
const (
	sampledMargin               = 0.05
	maxSampledRelativeMargin    = 0.25
	deterministicRelativeMargin = 0.1
)

// MinRatePointCount is the least number of points from which a rate is decided.
const MinRatePointCount = 4

// maxSummaryFormulaLength is the longest exponent that a summary shows as a formula, and not as its value.
const maxSummaryFormulaLength = 10

// A rateClaim says that |mean y| goes as a power of x.
type rateClaim struct {
	spec.ClaimKeys
	Exponent  formula.Formula `json:"exponent"`
	Relation  string          `json:"relation,omitempty" oneof:"at_least,equal,faster"`
	Divide    formula.Formula `json:"divide,omitzero"`                           // a known factor of y
	Direction string          `json:"direction,omitempty" oneof:"grows,shrinks"` // of x toward the limit
}

func (c *rateClaim) Resolve(*spec.Spec) error {
	c.Relation = cmp.Or(c.Relation, atLeastRelation)
	if c.Direction != "" && c.Relation == equalRelation {
		return keyerror.Errorf("direction", `direction has no effect with relation = "equal"; leave it out`)
	}
	return nil
}

func (c *rateClaim) SelectSeries(input Input) ([]table.Series, error) {
	rows, err := input.SelectRows(c.View, c.Divide)
	if err != nil {
		return nil, err
	}
	if mean, _ := table.MeanSD(rows.Numbers(c.X)); math.IsNaN(mean) {
		return nil, keyerror.Errorf("x", "none of the selected rows has a number in the column %s; choose another column or other rows", c.X)
	}
	if err := cmp.Or(rows.RequireColumns("exponent", c.Exponent.GetVariables()...), rows.RequireColumns("divide", c.Divide.GetVariables()...)); err != nil {
		return nil, err
	}
	all, err := getGrouping(c.Selection, rows).GetCompleteSeries(rows, c.X, c.Y)
	return slices.DeleteFunc(all, func(series table.Series) bool { return len(series.Points) == 0 && series.MissingCount == 0 }), err
}

func (c *rateClaim) DecideSeries(input Input, series table.Series) (Verdict, error) {
	v := Verdict{Verdict: Inconclusive, Claimed: c.formatPower(c.Exponent.String()), Found: "no fit", Summary: "no fit", Reason: describeMissingRows(series, c.Y)}
	if len(series.Points) == 0 {
		return v, nil
	}
	exponent, err := c.evaluateExponent(input, series)
	if err != nil {
		return v, err
	}
	points, err := c.getRatePoints(input, series)
	if err != nil {
		return v, err
	}
	isDeterministic := !input.Spec.GetKind().IsRandom || series.Points[0].Rows.At(0, table.Size).Empty()
	margin := min(sampledMargin, maxSampledRelativeMargin*math.Abs(exponent))
	if isDeterministic {
		margin = deterministicRelativeMargin * math.Abs(exponent)
	}
	allowed := c.getAllowedSlopes(exponent, margin)
	v.Exponent, v.SlopeMargin = &exponent, &margin
	power := v.Claimed
	v.Claimed = fmt.Sprintf("%s: slope %s %.3f, margin %.3f", power, allowed.relation, exponent, margin)
	if len(c.Exponent.String()) > maxSummaryFormulaLength {
		power = c.formatPower(fmt.Sprintf("%.3g", exponent))
	}
	fit := rate.FitPowerLaw(points)
	if !math.IsNaN(fit.Low) {
		v.Slope, v.Low, v.High, v.LocalSlopes = &fit.Slope, &fit.Low, &fit.High, fit.Local
		v.Found = fmt.Sprintf("%.3f [%.3f, %.3f]", fit.Slope, fit.Low, fit.High)
		v.Summary = fmt.Sprintf("%s: %s", power, strings.ReplaceAll(fmt.Sprintf("%.3f %s %.3f, margin %.2g", fit.Slope, allowed.wording, exponent, margin), "-", "−"))
		v.Slack = min(fit.Low-allowed.low, allowed.high-fit.High)
	}
	switch v.Reason = cmp.Or(v.Reason, c.findObstacle(series, points, fit, isDeterministic)); {
	case v.Reason != "":
	case fit.Low >= allowed.low && fit.High <= allowed.high:
		v.Verdict = Holds
	case fit.Low > allowed.high || fit.High < allowed.low:
		v.Verdict = Fails
	case isDeterministic:
		v.Reason = fmt.Sprintf("the local slopes lie on both sides of the margin of %.3g; a range further into the limit would settle it", margin)
	default:
		v.Reason = fmt.Sprintf("the interval straddles the margin of %.3g; more realizations or a wider range of %s would settle it", margin, c.X)
	}
	return v, nil
}

// formatPower writes x to the power of an exponent, as in n^(−2/d).
func (c *rateClaim) formatPower(exponent string) string {
	if len(exponent) > 1 {
		exponent = "(" + strings.NewReplacer("-", "−", " ", "").Replace(exponent) + ")"
	}
	return getSymbol(c.X) + "^" + exponent
}

// evaluateExponent returns the exponent, which must be the same at every point of the series.
func (c *rateClaim) evaluateExponent(input Input, series table.Series) (float64, error) {
	var exponents []float64
	for _, point := range series.Points {
		exponent, err := c.Exponent.Evaluate(point.Rows.Variables(0))
		if err != nil {
			return 0, keyerror.Wrap("exponent", err)
		}
		exponents = append(exponents, exponent)
	}
	if slices.Min(exponents) != slices.Max(exponents) && !input.Spec.IsStored {
		return 0, keyerror.Errorf("exponent", "exponent must be constant along %s, got %s", c.X, formatSpan(exponents))
	}
	return exponents[0], nil
}

// A slopeRange holds the slopes that agree with a claim.
type slopeRange struct {
	low, high         float64
	relation, wording string // between a slope and the exponent, as a symbol and as text
}

// getAllowedSlopes bounds the slope from above if x grows toward the limit, and from below if it shrinks.
func (c *rateClaim) getAllowedSlopes(exponent, margin float64) slopeRange {
	axis, _ := experiments.GetAxis(c.X)
	isShrinking := c.Direction == "shrinks" || c.Direction == "" && axis.Direction == experiments.Shrinks
	low, high := exponent-margin, exponent+margin
	switch {
	case c.Relation == equalRelation:
		return slopeRange{low, high, "=", "against"}
	case c.Relation == fasterRelation && isShrinking:
		return slopeRange{high, math.Inf(1), ">", "to beat"}
	case c.Relation == fasterRelation:
		return slopeRange{math.Inf(-1), low, "<", "to beat"}
	case isShrinking:
		return slopeRange{low, math.Inf(1), "≥", "against"}
	}
	return slopeRange{math.Inf(-1), high, "≤", "against"}
}

// findObstacle returns why the fit is no evidence either way, or "".
func (c *rateClaim) findObstacle(series table.Series, points []rate.Point, fit rate.Fit, isDeterministic bool) string {
	switch {
	case len(points) < MinRatePointCount:
		return fmt.Sprintf("only %d points are in the range; %d or more values of %s would settle it", len(points), MinRatePointCount, c.X)
	case slices.ContainsFunc(series.Points, func(point table.Point) bool { return point.AtEdge }):
		return fmt.Sprintf("the best %s by %s lies at the edge of its range; a wider range of %s would settle it", getSymbol(c.Best), c.GetBestCriterion(c.Y), c.Best)
	case !isDeterministic && slices.ContainsFunc(points, func(point rate.Point) bool { return point.GetCount() < 2 }):
		return "one realization gives no interval; more realizations would settle it"
	case HasSignChange(series, c.Y):
		return "the error changes sign in the range, so its minimum is no rate; a range beyond the change would settle it"
	case math.IsNaN(fit.Slope):
		return "a value is zero, which has no logarithm; a range without it would settle it"
	case math.IsNaN(fit.Low) || fit.IsNearZero:
		return "a mean is within its noise of zero, which has no logarithm; more realizations would settle it"
	}
	return ""
}

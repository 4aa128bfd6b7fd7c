package claim

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// The verdicts.
const (
	Holds        = "holds"
	Fails        = "fails"
	Inconclusive = "inconclusive"
)

// Scope is what every list of verdicts must say about itself.
const Scope = "A verdict is about the range shown, not about the theorem."

// A Verdict is the decision on one claim for one series of rows. Numbers that do not apply are nil.
type Verdict struct {
	Spec      string `json:"spec"`
	Name      string `json:"name"`
	Statement string `json:"statement"`
	Source    string `json:"source"` // PaperSource or OwnSource
	Kind      string `json:"kind"`   // the name of the claim's type
	Series    string `json:"series"`
	D         *int   `json:"d"`
	Verdict   string `json:"verdict"`

	Exponent    *float64  `json:"exponent"`
	Slope       *float64  `json:"slope"`
	Low         *float64  `json:"low"`
	High        *float64  `json:"high"`
	LocalSlopes []float64 `json:"local_slopes,omitempty"`
	SlopeMargin *float64  `json:"margin,omitempty"`
	Margin      *float64  `json:"room,omitempty"` // the least distance from a limit; negative beyond it
	RMSLogRatio *float64  `json:"rms_log_ratio,omitempty"`

	SeedCount        int  `json:"seeds,omitempty"`
	HoldingSeedCount *int `json:"seeds_holding,omitempty"`

	Claimed string `json:"claimed"` // the claim, what was found and where, as text
	Found   string `json:"found"`
	Range   string `json:"range"`
	Summary string `json:"summary"`          // claim and finding in about 50 characters
	Best    string `json:"best,omitempty"`   // the values that best chose, and by which column
	Reason  string `json:"reason,omitempty"` // why it is inconclusive, and what would settle it
	Expect  string `json:"expect,omitempty"`
	Note    string `json:"note,omitempty"`

	// Slack orders the verdicts of one claim: the less it is, the closer the series is to failing.
	Slack float64 `json:"-"`
}

// The sources of a claim.
const (
	PaperSource = "paper"
	OwnSource   = "own"
)

// IsUnexpectedFailure reports whether the claim fails and its spec does not expect that.
func (v Verdict) IsUnexpectedFailure() bool { return v.Verdict == Fails && v.Expect != Fails }

// FormatOutcome returns the verdict, with what the spec expected if it says so.
func (v Verdict) FormatOutcome() string {
	switch v.Expect {
	case "":
		return v.Verdict
	case v.Verdict:
		return v.Verdict + ", as noted"
	}
	return fmt.Sprintf("%s (expected: %s)", v.Verdict, v.Expect)
}

// FormatTally counts the verdicts of each value.
func FormatTally(verdicts []Verdict) string {
	counts, unexpectedCount := map[string]int{}, 0
	for _, v := range verdicts {
		counts[v.Verdict]++
		if v.IsUnexpectedFailure() {
			unexpectedCount++
		}
	}
	return fmt.Sprintf("%d hold, %d inconclusive, %d fail (%d unexpectedly).", counts[Holds], counts[Inconclusive], counts[Fails], unexpectedCount)
}

// SetOutcome sets the verdict of a test that one counterexample refutes: a reason for doubt
// turns "holds" into "inconclusive", and leaves "fails".
func (v *Verdict) SetOutcome(isSatisfied bool, reason string) {
	switch {
	case !isSatisfied:
		v.Verdict = Fails
	case reason != "":
		v.Verdict, v.Reason = Inconclusive, reason
	default:
		v.Verdict = Holds
	}
}

// describeMissingRows returns the reason for doubt of a series in which some rows have no y, or "".
func describeMissingRows(series table.Series, y string) string {
	if series.MissingCount == 0 {
		return ""
	}
	return fmt.Sprintf("%s has no value in %d of the rows; a formula or a selection with a value in every row would settle it", y, series.MissingCount)
}

// describeSeries fills in the fields that say which rows the verdict is about.
func (v *Verdict) describeSeries(series table.Series, selection table.Selection, x, y string) {
	var labels []string
	for _, field := range series.RemoveColumn(table.Seed) {
		switch {
		case field.Column == table.Dimension && !field.Empty():
			v.D = new(int(field.Number))
		case field.Text != "":
			labels = append(labels, field.Text)
		case !field.Empty():
			labels = append(labels, fmt.Sprintf("%s=%.4g", field.Column, field.Number))
		}
	}
	v.Series = strings.Join(labels, ", ")
	var xs, bestValues []float64
	isAtEdge := false
	for _, point := range series.Points {
		xs = append(xs, point.X)
		isAtEdge = isAtEdge || point.AtEdge
		if selection.Best != table.Lambda || point.Best != 0 { // 0 is the λ of an estimator without one
			bestValues = append(bestValues, point.Best)
		}
	}
	switch span := formatSpan(xs); {
	case len(xs) == 0:
		v.Range = "no rows"
	case span == "":
		v.Range = "closed form"
	default:
		v.Range = x + " " + span
	}
	if selection.Best != "" && len(bestValues) > 0 {
		v.Best = strings.TrimSpace(fmt.Sprintf("best %s by %s %s", getSymbol(selection.Best), selection.GetBestCriterion(y), formatSpan(bestValues)))
		if isAtEdge {
			v.Best += ", at the edge of its range"
		}
	}
}

// formatSpan returns the range of the values that are not NaN, or "" if there is none.
func formatSpan(values []float64) string {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) == 0 {
		return ""
	}
	if low, high := slices.Min(values), slices.Max(values); low < high {
		return fmt.Sprintf("%.5g to %.5g", low, high)
	}
	return fmt.Sprintf("%.5g", values[0])
}

// getSymbol returns the mathematical symbol of a column if it has one, and otherwise its name.
func getSymbol(column string) string {
	if axis, _ := experiments.GetAxis(column); axis.IsSymbol {
		return axis.Label
	}
	return column
}

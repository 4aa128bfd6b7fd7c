package claim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { RegisterType("tail", func() Definition { return new(tailClaim) }, "tail") }

const (
	deviationVariable       = "t"
	tailSignificance        = 0.01 // over all the deviations of a series, by Bonferroni's correction
	minTailRealizationCount = 10
)

// A tailClaim says that P(|y − E y| ≥ t) is at most a formula, at each setting.
type tailClaim struct {
	spec.ClaimKeys
	Tail formula.Formula `json:"tail"`
}

// A tailTest compares the bound with the fraction of realizations that deviate by t or more.
type tailTest struct {
	deviation, bound      float64
	exceedingCount, count int
}

func (c *tailClaim) Resolve(*spec.Spec) error { return nil }

func (c *tailClaim) SelectSeries(input Input) ([]table.Series, error) {
	rows, err := input.SelectRows(c.View)
	if err != nil {
		return nil, err
	}
	if rows.Has(table.Realizations) && !input.Spec.IsStored {
		return nil, keyerror.Errorf("y", "a tail needs y in each realization, but %s is from the summary; use columns of trials.csv", c.Y)
	}
	columns := slices.DeleteFunc(slices.Clone(c.Tail.GetVariables()), func(name string) bool { return name == deviationVariable })
	if err := rows.RequireColumns("tail", columns...); err != nil {
		return nil, err
	}
	return groupSettings(c.View, rows)
}

// DecideSeries tests the bound at each deviation that occurred. It fails if chance cannot explain how many realizations deviate.
func (c *tailClaim) DecideSeries(_ Input, series table.Series) (Verdict, error) {
	v := Verdict{Claimed: fmt.Sprintf("P(|%s − mean| ≥ t) ≤ %v", c.Y, c.Tail), Found: "no value", Summary: "no value"}
	tests, reason := c.buildTests(series)
	significance := tailSignificance / float64(len(tests))
	leastMargin, leastBound, isSatisfied, canFail := math.Inf(1), math.Inf(1), true, false
	for _, test := range tests {
		frequency := float64(test.exceedingCount) / float64(test.count)
		if margin := test.bound - frequency; margin < leastMargin {
			leastMargin, v.Margin, v.Slack = margin, &margin, margin
			v.Summary = fmt.Sprintf("frequency %.2g at t = %.2g against %.2g", frequency, test.deviation, test.bound)
			v.Found = fmt.Sprintf("%.2g at t = %.2g against %.2g, slack %.2g", frequency, test.deviation, test.bound, margin)
		}
		leastBound = min(leastBound, test.bound)
		isSatisfied = isSatisfied && test.computePValue(test.exceedingCount) >= significance
		canFail = canFail || test.computePValue(test.count) < significance
	}
	if reason == "" && !canFail {
		reason = fmt.Sprintf("the bound is at least %.3g at every deviation that occurred, so it cannot fail on these data; a sharper bound would settle it", leastBound)
		v.Summary = fmt.Sprintf("the tail bound is at least %.3g, and cannot fail", leastBound)
	} else if reason == "" && leastMargin < 0 {
		reason = "the bound is exceeded by no more than chance allows; more realizations would settle it"
	}
	v.SetOutcome(isSatisfied, reason)
	return v, nil
}

// buildTests returns a test for each deviation of each setting, and a reason if they are incomplete.
func (c *tailClaim) buildTests(series table.Series) (tests []tailTest, reason string) {
	reason = describeMissingRows(series, c.Y)
	for _, point := range series.Points {
		deviations, variables := point.Rows.Numbers(c.Y), point.Rows.Variables(0)
		for index, y := range deviations {
			deviations[index] = math.Abs(y - point.Mean)
		}
		slices.Sort(deviations)
		if len(deviations) < minTailRealizationCount {
			reason = cmp.Or(reason, fmt.Sprintf("fewer than %d realizations show no tail; more would settle it", minTailRealizationCount))
		}
		for index, deviation := range deviations {
			variables[deviationVariable] = deviation
			if bound, err := c.Tail.Evaluate(variables); err != nil {
				reason = cmp.Or(reason, err.Error())
			} else {
				tests = append(tests, tailTest{deviation, bound, len(deviations) - index, len(deviations)})
			}
		}
	}
	return tests, reason
}

// computePValue returns the probability that exceedingCount or more realizations deviate, if the bound is sharp.
func (test tailTest) computePValue(exceedingCount int) float64 {
	switch {
	case test.bound >= 1:
		return 1
	case test.bound <= 0:
		return 0
	}
	return distuv.Binomial{N: float64(test.count), P: test.bound}.Survival(float64(exceedingCount - 1))
}

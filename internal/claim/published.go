package claim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() {
	RegisterType("published", func() Definition { return new(publishedClaim) }, spec.ReferenceValuesKey)
}

// maxPublishedFactor bounds exp of the root mean square of log(published/ours) along a reproduced curve.
// It is five times the accuracy with which values are read off a plot, and no spec can change it.
const maxPublishedFactor = 1.25

// A publishedClaim says that the mean of y against x reproduces published values.
type publishedClaim struct {
	spec.ClaimKeys
	ReferenceValues string `json:"reference_values"`

	references *table.ReferenceValues
}

func (c *publishedClaim) Resolve(s *spec.Spec) (err error) {
	c.references, err = s.LoadReferenceValues(c.ReferenceValues)
	return err
}

// SelectSeries returns the series that have published values.
func (c *publishedClaim) SelectSeries(input Input) (selected []table.Series, err error) {
	rows, err := input.SelectRows(c.View)
	if err != nil {
		return nil, err
	}
	all, err := getGrouping(c.Selection, rows).GetSeries(rows, c.X, c.Y)
	if err != nil {
		return nil, err
	}
	matches, err := c.references.MatchSeries(c.Selection, all, c.X, c.Y)
	if err != nil {
		return nil, keyerror.Wrap(spec.ReferenceValuesKey, err)
	}
	hasComputedPoint := false
	for index, references := range matches {
		hasComputedPoint = hasComputedPoint || slices.ContainsFunc(references, func(r table.ReferencePoint) bool { return r.Point != nil })
		if len(references) > 0 {
			selected = append(selected, all[index])
		}
	}
	if !hasComputedPoint {
		return nil, keyerror.Errorf(spec.ReferenceValuesKey, "%s matches no selected row: none has a published value of %s; add those values to the sweep", c.ReferenceValues, c.X)
	}
	return selected, nil
}

func (c *publishedClaim) DecideSeries(_ Input, series table.Series) (Verdict, error) {
	matches, err := c.references.MatchSeries(c.Selection, []table.Series{series}, c.X, c.Y)
	if err != nil {
		return Verdict{}, keyerror.Wrap(spec.ReferenceValuesKey, err)
	}
	v := Verdict{Claimed: fmt.Sprintf("%s within a factor %g of the published values (rms of the log ratio)", c.Y, maxPublishedFactor)}
	references := slices.DeleteFunc(matches[0], func(r table.ReferencePoint) bool { return !c.InRange(r.X) })
	reason, squareSum, count := describeMissingRows(series, c.Y), 0.0, 0
	for _, reference := range references {
		if reference.Point == nil {
			continue
		}
		logRatio := math.Log(reference.Value / reference.Point.Mean)
		if math.IsNaN(logRatio) || math.IsInf(logRatio, 0) {
			reason = cmp.Or(reason, "a value is zero or has the opposite sign, so its ratio has no logarithm; a range without it would settle it")
			continue
		}
		squareSum += logRatio * logRatio
		count++
	}
	if count == 0 {
		v.Found, v.Summary = "no common point", "no common point"
		v.SetOutcome(true, cmp.Or(reason, fmt.Sprintf("no row has a published value of %s; adding them to the sweep would settle it", c.X)))
		return v, nil
	}
	rms := math.Sqrt(squareSum / float64(count))
	margin := math.Log(maxPublishedFactor) - rms
	v.RMSLogRatio, v.Margin, v.Slack = &rms, &margin, margin
	v.Found = fmt.Sprintf("a factor %.3f at %d of %d published points", math.Exp(rms), count, len(references))
	v.Summary = fmt.Sprintf("a factor %.2f from the published curve, limit %g", math.Exp(rms), maxPublishedFactor)
	v.SetOutcome(margin >= 0, reason)
	return v, nil
}

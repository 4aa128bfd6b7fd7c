package claim

import (
	"fmt"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { RegisterType("bound", func() Definition { return new(boundClaim) }, "lower", "upper") }

// A boundClaim says that lower ≤ y ≤ upper in every row.
type boundClaim struct {
	comparisonKeys
	Lower formula.Formula `json:"lower,omitzero"`
	Upper formula.Formula `json:"upper,omitzero"`
}

func (c *boundClaim) SelectSeries(input Input) ([]table.Series, error) {
	return c.selectSeries(input, c.getLimits())
}

func (c *boundClaim) DecideSeries(input Input, series table.Series) (Verdict, error) {
	v, err := c.compareSeries(input, series, c.getLimits())
	v.Claimed = c.describeQuantity()
	if !c.Lower.IsZero() {
		v.Claimed = fmt.Sprintf("%v ≤ %s", c.Lower, v.Claimed)
	}
	if !c.Upper.IsZero() {
		v.Claimed = fmt.Sprintf("%s ≤ %v", v.Claimed, c.Upper)
	}
	return v, err
}

func (c *boundClaim) getLimits() (limits []limit) {
	if !c.Lower.IsZero() {
		limits = append(limits, limit{key: "lower", formula: c.Lower, wording: "against the lower bound", isLower: true})
	}
	if !c.Upper.IsZero() {
		limits = append(limits, limit{key: "upper", formula: c.Upper, wording: "against the upper bound", isUpper: true})
	}
	return limits
}

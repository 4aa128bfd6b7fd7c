package claim

import (
	"fmt"

	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

func init() { RegisterType("identity", func() Definition { return new(identityClaim) }, "equals") }

// An identityClaim says that |y − equals| ≤ within in every row.
type identityClaim struct {
	comparisonKeys
	Equals formula.Formula `json:"equals"`
}

func (c *identityClaim) Resolve(s *spec.Spec) error {
	if c.Within.IsZero() {
		return keyerror.Errorf("equals", "an identity needs its accuracy; add a key such as within = 1e-6")
	}
	return c.comparisonKeys.Resolve(s)
}

func (c *identityClaim) SelectSeries(input Input) ([]table.Series, error) {
	return c.selectSeries(input, c.getLimits())
}

func (c *identityClaim) DecideSeries(input Input, series table.Series) (Verdict, error) {
	v, err := c.compareSeries(input, series, c.getLimits())
	v.Claimed = fmt.Sprintf("%s = %v, within %v", c.describeQuantity(), c.Equals, c.Within)
	return v, err
}

func (c *identityClaim) getLimits() []limit {
	return []limit{{key: "equals", formula: c.Equals, wording: "against", isLower: true, isUpper: true}}
}

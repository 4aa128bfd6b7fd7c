package runner_test

import (
	"testing"

	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/runner"
)

func TestFalseClaimsFailOnTheCommittedTables(t *testing.T) {
	for _, test := range []struct {
		set      []string
		expected string
	}{
		{nil, claim.Holds},
		{[]string{"claim.1.exponent=-0.5"}, claim.Fails},
		{[]string{"claim.1.exponent=-0.1", "claim.1.estimator=T", "claim.1.where={lambda=1}"}, claim.Fails},
		{[]string{"claim.1.from=2000"}, claim.Inconclusive},
		{[]string{"claim.1.estimator=S", "claim.1.from=10", "claim.1.where={lambda=1}"}, claim.Inconclusive},
	} {
		stored, err := runner.OpenRun(runner.Request{Argument: "../results/figure6", Changes: spec.Changes{Set: test.set}})
		if err != nil {
			t.Fatal(err)
		}
		if verdicts, err := claim.Check(stored.Spec, stored.Results); err != nil || verdicts[0].Verdict != test.expected {
			t.Errorf("%v: verdicts %+v, error %v; expected %s", test.set, verdicts, err, test.expected)
		}
	}
}

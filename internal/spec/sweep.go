package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/plan"
)

// resolveSweeps fills in the defaults of the sweeps, and validates what does not depend on their cells.
func (s *Spec) resolveSweeps() (err error) {
	kind := s.GetKind()
	if len(s.Sweeps) == 0 {
		return s.root.Errorf("the spec has no sweep; add a line [[sweep]] and under it %s = [10, 100]", kind.SizeKey)
	}
	keys, seenNames := kind.GetKeys(), map[string]bool{}
	for index := range s.Sweeps {
		w := &s.Sweeps[index]
		if w.Measures, err = plan.DecodeMeasures(s.GetItem("sweep", index).GetChild("measures"), kind, keys); err != nil {
			return err
		}
		s.setSweepDefaults(index)
		err = validateSweep(*w, kind)
		if seenNames[strings.ToLower(w.Name)] {
			err = keyerror.Errorf("name", "two sweeps are named %q; rename one", w.Name)
		}
		if err != nil {
			return s.WrapWithLocation("sweep", index, err)
		}
		seenNames[strings.ToLower(w.Name)] = true
	}
	return nil
}

func (s *Spec) setSweepDefaults(index int) {
	w := &s.Sweeps[index]
	if len(s.Sweeps) == 1 {
		w.Name = cmp.Or(w.Name, "main")
	}
	w.Name = cmp.Or(w.Name, fmt.Sprint("sweep", index+1))
	if w.Lambda == nil {
		w.Lambda = plan.Lambdas{{Value: s.GetKind().DefaultLambda}}
	}
	if w.Estimators == nil {
		for _, traits := range experiments.GetEstimatorTraits() {
			if traits.IsDefault {
				w.Estimators = append(w.Estimators, traits.Name)
			}
		}
	}
	w.Estimators, w.Keep = plan.RemoveDuplicates(w.Estimators), plan.RemoveDuplicates(w.Keep)
}

func validateSweep(w plan.Sweep, kind *experiments.Kind) error {
	for _, key := range []struct {
		name    string
		isGiven bool
	}{{"n", w.N != nil}, {"m", w.M != nil}, {"n_nu", w.NNu != nil}, {"closed_form", w.ClosedForm}} {
		if key.isGiven && key.name != kind.SizeKey && !slices.Contains(kind.SweepKeys, key.name) {
			return keyerror.Errorf(key.name, "kind = %q sweeps %s and has no %s; leave it out, or change the kind", kind.Name, kind.SizeKey, key.name)
		}
	}
	switch {
	case w.ClosedForm && w.N != nil:
		return keyerror.Errorf("n", "a closed form has no samples; leave n out")
	case w.ClosedForm && w.NNu != nil:
		return keyerror.Errorf("n_nu", "a closed form has no samples; leave n_nu out")
	case len(w.GetSizes()) == 0:
		return keyerror.Errorf("", "the sweep has no sizes; add %s = [10, 100]", kind.SizeKey)
	case w.Realizations != nil && *w.Realizations < 1:
		return keyerror.Errorf("realizations", "realizations must be 1 or more")
	case w.Tolerance != nil && *w.Tolerance <= 0:
		return keyerror.Errorf("tolerance", "the tolerance must be positive, such as 1e-5")
	}
	return nil
}

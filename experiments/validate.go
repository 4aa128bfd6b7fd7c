package experiments

import (
	"slices"

	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/suggest"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Validate returns a *keyerror.Error if the trial cannot be run. It draws and solves nothing.
func (t Trial) Validate() error {
	kind, ok := GetKind(t.Kind)
	switch {
	case !ok:
		return keyerror.Errorf("kind", "there is no kind %q; %s", t.Kind, suggest.Hint(t.Kind, GetKindNames()))
	case t.Measures.GetDimension() < 1:
		return keyerror.Errorf(DimensionKey, "the dimension must be at least 1")
	case len(t.Estimators) == 0:
		return keyerror.Errorf("estimators", "the trial has no estimator")
	case t.Tolerance != 0 && !(t.Tolerance >= ot.MinTolerance && t.Tolerance < 1):
		return keyerror.Errorf("tolerance", "the tolerance is %g; it must be at least %g and below 1", t.Tolerance, ot.MinTolerance)
	case t.Reference != "" && !slices.Contains(kind.References, t.Reference):
		return keyerror.Errorf("reference", "kind = %q has no reference %q; leave it out, or change the kind", t.Kind, t.Reference)
	}
	for _, name := range t.Keep {
		if !slices.ContainsFunc(kind.Extras, func(extra Extra) bool { return extra.Name == name }) {
			return keyerror.Errorf("keep", "a %s trial cannot keep %q; %s", t.Kind, name, suggest.Hint(name, kind.GetExtraNames()))
		}
	}
	for _, name := range t.Estimators {
		if err := t.validateEstimator(name); err != nil {
			return err
		}
	}
	return kind.Validate(t)
}

func (t Trial) validateEstimator(name string) error {
	switch traits := t.GetTraits(name); {
	case traits.Name == "":
		return keyerror.Errorf("estimators", "there is no estimator %q", name)
	case traits.NeedsSamples && !t.GetKind().IsRandom:
		return keyerror.Errorf("estimators", "the estimator %q needs samples, and kind = %q has none", name, t.Kind)
	case traits.Terms == nil && t.Size == 0:
		return keyerror.Errorf("estimators", "the estimator %q has no closed form; give it a sweep with n", name)
	case traits.Terms == nil && t.Reference != "":
		return keyerror.Errorf("reference", "the estimator %q has no %s value; give it a sweep without reference", name, t.Reference)
	case traits.UsesLambda && t.Size == 0 && t.Lambda == 0:
		return keyerror.Errorf("lambda", "a closed form has no samples to choose λ from; give λ a value")
	}
	return nil
}

// GetExtraNames returns what Trial.Keep may name.
func (k *Kind) GetExtraNames() (names []string) {
	for _, extra := range k.Extras {
		names = append(names, extra.Name)
	}
	return names
}

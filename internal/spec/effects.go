package spec

import (
	"fmt"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/pkg/ot"
)

// An ineffectiveKey is a key that changes nothing in the spec that holds it.
type ineffectiveKey struct {
	node   document.Node
	reason string
}

// rejectIneffective records that a key has no effect, if it was written. That is an error, unless
// the spec is a stored one or a --set of another key took the effect away.
func (s *Spec) rejectIneffective(node document.Node, format string, args ...any) {
	if node.Value != nil {
		s.ineffectiveKeys = append(s.ineffectiveKeys, ineffectiveKey{node, fmt.Sprintf(format, args...)})
	}
}

// findIneffectiveKeys checks the keys that decide what is computed. A key at its default passes.
func (s *Spec) findIneffectiveKeys() {
	cellsBySweep := make([][]plan.Cell, len(s.Sweeps))
	start := 0
	for end, c := range s.Plan.Cells {
		if c.SweepIndex != s.Plan.Cells[start].SweepIndex {
			start = end
		}
		cellsBySweep[c.SweepIndex] = s.Plan.Cells[start : end+1]
	}
	s.checkSeeds()
	s.checkRealizations()
	for _, key := range s.GetKind().GetKeys() {
		s.checkMeasuresKey(key, cellsBySweep)
	}
	listedEstimators := map[string]bool{}
	for index, w := range s.Sweeps {
		s.checkSweep(index)
		for _, name := range w.Estimators {
			listedEstimators[name] = true
		}
	}
	for index, command := range s.Commands {
		if !listedEstimators[command.Name] {
			s.rejectIneffective(s.GetItem("estimator", index), "no sweep runs the estimator %q; add it to a sweep, as in estimators = [\"S\", %[1]q]", command.Name)
		}
	}
}

func (s *Spec) checkSeeds() {
	kind := s.GetKind()
	usesSeed := func(c plan.Cell) bool { return kind.IsRandom && (kind.UsesSeed == nil || kind.UsesSeed(c.Trial)) }
	if !slices.Equal(s.Seeds, plan.Seeds{defaultSeed}) && !slices.ContainsFunc(s.Plan.Cells, usesSeed) {
		s.rejectIneffective(s.root.GetChild("seed"), "seed has no effect, since nothing in this spec is random; leave it out")
	}
}

func (s *Spec) checkRealizations() {
	node := s.root.GetChild("realizations")
	isRepeated := func(w plan.Sweep) bool { return w.IsRepeated(s.GetKind()) }
	isInherited := func(w plan.Sweep) bool { return isRepeated(w) && w.Realizations == nil }
	switch count, _ := node.GetNumber(); {
	case !slices.ContainsFunc(s.Sweeps, isRepeated):
		if count != 1 && int(count) != s.getDefaultRealizations() {
			s.rejectIneffective(node, "realizations has no effect, since no sweep draws samples or is timed; leave it out")
		}
	case node.IsOverridden() && !slices.ContainsFunc(s.Sweeps, isInherited):
		s.rejectIneffective(node, "realizations has no effect, since every sweep has its own; set sweep.NAME.realizations")
	}
}

func (s *Spec) checkMeasuresKey(key experiments.Key, cellsBySweep [][]plan.Cell) {
	const format = "%s has no effect here: it needs %s; leave it out"
	hasKey := func(c plan.Cell) bool { return key.AppliesTo == nil || c.Measures[key.Name] != nil }
	isInherited, isUsed := false, false
	for index, w := range s.Sweeps {
		applies := slices.ContainsFunc(cellsBySweep[index], hasKey)
		list, isOwn := w.Measures[key.Name]
		if !isOwn {
			isInherited, isUsed = true, isUsed || applies
		} else if !applies && !list.IsDefault(key) {
			s.rejectIneffective(s.GetItem("sweep", index).GetChild("measures").GetChild(key.Name), format, key.Name, key.Requirement)
		}
	}
	node := s.root.GetChild("measures").GetChild(key.Name)
	switch {
	case !isInherited && node.IsOverridden():
		s.rejectIneffective(node, "%s has no effect, since every sweep has its own; set sweep.NAME.measures.%[1]s", key.Name)
	case isInherited && !isUsed && !s.Measures[key.Name].IsDefault(key):
		s.rejectIneffective(node, format, key.Name, key.Requirement)
	}
}

func (s *Spec) checkSweep(index int) {
	w, node, kind := s.Sweeps[index], s.GetItem("sweep", index), s.GetKind()
	var allTraits []experiments.Traits
	usesLambda, usesTolerance := false, false
	for _, name := range w.Estimators {
		traits, _ := s.GetEstimatorTraits(name)
		allTraits = append(allTraits, traits)
		usesLambda, usesTolerance = usesLambda || traits.UsesLambda, usesTolerance || traits.UsesTolerance
	}
	if !usesLambda && (len(w.Lambda) > 1 || w.Lambda[0].Value != kind.DefaultLambda) {
		s.rejectIneffective(node.GetChild("lambda"), "lambda has no effect, since none of the estimators %v has a λ; leave it out", w.Estimators)
	}
	if !usesLambda && w.Reference != "" && w.Reference != plan.DefaultReference {
		s.rejectIneffective(node.GetChild("reference"), "reference has no effect, since the truth of %v is W₂² under any reference; leave it out", w.Estimators)
	}
	if (!usesTolerance || w.ClosedForm) && w.Tolerance != nil && *w.Tolerance != ot.DefaultTolerance {
		s.rejectIneffective(node.GetChild("tolerance"), "tolerance has no effect, since this sweep runs no Sinkhorn solve; leave it out")
	}
	if count, _ := node.GetChild("realizations").GetNumber(); count != 1 && !w.IsRepeated(kind) {
		s.rejectIneffective(node.GetChild("realizations"), "realizations has no effect, since this sweep draws no samples and times no solve; leave it out")
	}
	if w.Timed && w.ClosedForm {
		s.rejectIneffective(node.GetChild("timed"), "timed has no effect, since a closed form has no solve to time; leave it out")
	}
	for _, extra := range kind.Extras {
		if extra.AppliesTo != nil && slices.Contains(w.Keep, extra.Name) && !slices.ContainsFunc(allTraits, extra.AppliesTo) {
			s.rejectIneffective(node.GetChild("keep"), "keep = %q has no effect, since none of the estimators %v has it; leave it out", extra.Name, w.Estimators)
		}
	}
}

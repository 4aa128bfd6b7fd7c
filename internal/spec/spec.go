// Package spec reads the TOML file that describes an experiment, fills in its defaults, and
// rejects invalid input with its line and the correction.
package spec

import (
	"errors"
	"fmt"

	"github.com/w2lab/w2lab/experiments"
	_ "github.com/w2lab/w2lab/experiments/data"      // registers the kind
	_ "github.com/w2lab/w2lab/experiments/estimator" // registers the estimators
	"github.com/w2lab/w2lab/experiments/sampling"
	_ "github.com/w2lab/w2lab/experiments/torus" // registers the kind
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/plan"
)

// MaxBytes is the limit on the size of a spec.
const MaxBytes = 4 << 20

const (
	defaultSeed         = 2020
	defaultRealizations = 30
)

// A Spec is a valid experiment with its defaults filled in. As JSON it is the resolved spec of run.json.
type Spec struct {
	Name     string `json:"-"` // of the run: its results are results/NAME and figures/NAME.png
	Command  string `json:"-"` // the shell command that makes the run
	IsStored bool   `json:"-"` // it was read from a run.json, and may hold keys that a new spec may not

	Kind         string                `json:"kind" oneof:"$kind"`
	Title        string                `json:"title,omitempty"`
	Caption      string                `json:"caption,omitempty"`
	Seeds        plan.Seeds            `json:"seed"`
	Realizations int                   `json:"realizations"`
	Measures     plan.MeasureLists     `json:"measures"`
	Commands     []experiments.Command `json:"estimator,omitempty"`
	Sweeps       []plan.Sweep          `json:"sweep"`
	Presentation
	// Derived holds what was read from files beside the spec, so that the resolved spec loads without them.
	Derived map[string]string `json:"derived,omitempty"`

	Plan *plan.Plan `json:"-"`

	root            document.Node
	files           *inputFiles
	commandsByName  map[string]*experiments.Command
	ineffectiveKeys []ineffectiveKey
}

// GetKind returns the registry's entry for s.Kind.
func (s *Spec) GetKind() *experiments.Kind {
	kind, _ := experiments.GetKind(s.Kind)
	return kind
}

// GetItem returns the node of the table at an index of a section such as "panel". For a section
// that is a single table, the index is -1.
func (s *Spec) GetItem(section string, index int) document.Node {
	return s.root.GetChild(section).GetItem(index)
}

// WrapWithLocation gives an error the file and line of [Spec.GetItem], or of the key in that table
// which a *keyerror.Error names. It returns nil for nil.
func (s *Spec) WrapWithLocation(section string, index int, err error) error {
	if err == nil {
		return nil
	}
	node := s.GetItem(section, index)
	if keyError, ok := errors.AsType[*keyerror.Error](err); ok {
		node = node.GetDescendant(keyError.Key)
	}
	if index >= 0 {
		section = fmt.Sprint(section, " ", index+1)
	}
	return node.Errorf("%s: %v", section, err)
}

// resolve reads a spec from its document. The caller checks s.ineffectiveKeys.
func resolve(root document.Node, source Source, isStored, isQuick bool) (*Spec, error) {
	s := &Spec{Kind: sampling.Name, Seeds: plan.Seeds{defaultSeed}, IsStored: isStored, root: root}
	if err := s.decodeRoot(); err != nil {
		return nil, err
	}
	s.files = &inputFiles{source: source, stored: s.Derived, derived: map[string]string{}}
	s.Derived = s.files.derived
	if err := s.resolveSweeps(); err != nil {
		return nil, err
	}
	if isQuick {
		s.shrink()
	}
	var err error
	s.Plan, err = plan.Build(plan.Input{
		Kind: s.GetKind(), Seeds: s.Seeds, Realizations: s.Realizations, Measures: s.Measures,
		Sweeps: s.Sweeps, Commands: s.commandsByName, Files: s.files, IsStored: isStored,
	})
	if sweepError, ok := errors.AsType[*plan.SweepError](err); ok {
		return nil, s.locateSweepError(sweepError)
	}
	s.findIneffectiveKeys()
	return s, s.resolvePresentation()
}

func (s *Spec) decodeRoot() (err error) {
	if derived := s.root.GetChild("derived"); derived.Value != nil && !derived.IsLenient() {
		return derived.Errorf(`the key "derived" is reserved for run.json; leave it out`)
	}
	if err := s.resolveCommands(); err != nil {
		return err
	}
	references, extras := []string{plan.DefaultReference}, []string(nil)
	for _, kind := range experiments.GetKinds() {
		references, extras = append(references, kind.References...), append(extras, kind.GetExtraNames()...)
	}
	s.root.DefineChoices("kind", experiments.GetKindNames())
	s.root.DefineChoices("reference", plan.RemoveDuplicates(references))
	s.root.DefineChoices("extra", plan.RemoveDuplicates(extras))
	s.root.DefineChoices("estimator", s.getEstimatorNames())
	if err := s.root.Decode(s); err != nil {
		return err
	}
	if node := s.root.GetChild("realizations"); node.Value == nil {
		s.Realizations = s.getDefaultRealizations()
	} else if s.Realizations < 1 {
		return node.NewMismatchError("1 or more")
	}
	s.Measures, err = plan.DecodeMeasures(s.root.GetChild("measures"), s.GetKind(), s.GetKind().GetKeys())
	return err
}

func (s *Spec) getDefaultRealizations() int {
	if s.GetKind().IsRandom {
		return defaultRealizations
	}
	return 1
}

// locateSweepError returns the error at the key that caused it, in the sweep or in the measures.
func (s *Spec) locateSweepError(sweepError *plan.SweepError) error {
	sweep := s.GetItem("sweep", sweepError.Index)
	if keyError, ok := errors.AsType[*keyerror.Error](sweepError); ok {
		for _, parent := range []document.Node{sweep, sweep.GetChild("measures"), s.root.GetChild("measures")} {
			if node := parent.GetChild(keyError.Key); node.Value != nil {
				return node.WrapError(sweepError)
			}
		}
	}
	return sweep.WrapError(sweepError)
}

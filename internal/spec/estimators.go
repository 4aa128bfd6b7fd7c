package spec

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/keyerror"
)

// maxCommands is the limit on [[estimator]] tables. Each has a process per worker.
const maxCommands = 100

// estimatorNamePattern matches a name with a visible character and no control character.
var estimatorNamePattern = regexp.MustCompile(`^\PC*[\pL\pN]\PC*$`)

// resolveCommands reads the [[estimator]] tables, whose names the other tables may use.
func (s *Spec) resolveCommands() error {
	node := s.root.GetChild("estimator")
	if node.Value == nil {
		return nil
	}
	if items := node.GetItems(); len(items) > maxCommands {
		return node.Errorf("the spec declares %d estimators, and the limit is %d", len(items), maxCommands)
	} else if len(items) > 0 && !items[0].IsTable() {
		return node.Errorf(`[[estimator]] declares a command; to choose estimators, write estimators = ["S"] under [[sweep]]`)
	}
	var commands []experiments.Command
	if err := node.Decode(&commands); err != nil {
		return err
	}
	s.commandsByName = map[string]*experiments.Command{}
	for index, command := range commands {
		if err := s.validateCommand(command); err != nil {
			return s.WrapWithLocation("estimator", index, err)
		}
		s.Commands = append(s.Commands, command)
		s.commandsByName[command.Name] = &command
	}
	return nil
}

func (s *Spec) validateCommand(command experiments.Command) error {
	isSameName := func(name string) bool { return document.NormalizeWord(name) == document.NormalizeWord(command.Name) }
	switch {
	case !estimatorNamePattern.MatchString(command.Name):
		return keyerror.Errorf("name", `the estimator needs a name of one line with a letter or digit, such as name = "mine"`)
	case slices.ContainsFunc(s.getEstimatorNames(), isSameName):
		return keyerror.Errorf("name", "there is already an estimator named %q; choose another name", command.Name)
	case len(command.Command) == 0 || command.Command[0] == "":
		return keyerror.Errorf("command", `the estimator needs a program and its arguments, such as command = ["python3", "mine.py"]`)
	}
	return nil
}

// getEstimatorNames returns the registered names, then the declared ones.
func (s *Spec) getEstimatorNames() (names []string) {
	for _, traits := range experiments.GetEstimatorTraits() {
		names = append(names, traits.Name)
	}
	for _, command := range s.Commands {
		names = append(names, command.Name)
	}
	return names
}

// GetEstimatorTraits returns the traits of a registered or a declared estimator.
func (s *Spec) GetEstimatorTraits(name string) (experiments.Traits, bool) {
	traits := experiments.Trial{Command: s.commandsByName[name]}.GetTraits(name)
	traits.Label = cmp.Or(traits.Label, traits.Name)
	return traits, traits.Name != ""
}

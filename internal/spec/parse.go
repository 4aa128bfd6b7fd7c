package spec

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/files"
)

// Changes are made to a spec as it is read. They give the run a name of its own.
type Changes struct {
	Set   []string // each a dotted key, "=", and a TOML value
	Quick bool
}

// Flags returns the changes as they are typed, each after a space.
func (c Changes) Flags() (flags string) {
	for _, argument := range c.Set {
		flags += " --set " + shellquote.Join(argument)
	}
	if c.Quick {
		flags += " --quick"
	}
	return flags
}

func (c Changes) getNameSuffix() (suffix string) {
	if len(c.Set) > 0 {
		sum := sha256.Sum256([]byte(strings.Join(c.Set, "\n")))
		suffix = fmt.Sprintf("-set-%x", sum[:4])
	}
	if c.Quick {
		suffix += "-quick"
	}
	return suffix
}

// listSections are the top-level lists of tables, of which --set selects one by name or number.
var listSections = []string{"estimator", "sweep", "panel", "claim"}

// Parse is [Source.Parse] with the directory of the file.
func Parse(file string, content []byte, c Changes) (*Spec, error) {
	return Source{Directory: filepath.Dir(file)}.Parse(file, content, c)
}

// FromJSON is [Source.FromJSON] with the directory of the file.
func FromJSON(file, name string, content []byte, c Changes) (*Spec, error) {
	return Source{Directory: filepath.Dir(file)}.FromJSON(file, name, content, c)
}

// Parse reads a spec in TOML. The file's name appears in errors, and its stem is the spec's name.
func (source Source) Parse(file string, content []byte, c Changes) (*Spec, error) {
	if len(content) > MaxBytes {
		return nil, &document.Error{Location: file, Message: fmt.Sprintf("a spec may have at most %d MiB; is this the right file?", MaxBytes>>20)}
	}
	text := files.DecodeText(content)
	l := loader{source: source, isStored: source.IsLenient, parse: func() (document.Node, error) { return document.ParseTOML(file, text) }}
	return l.load(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), c)
}

// FromJSON reads the resolved spec of a run, as found in the given file.
func (source Source) FromJSON(file, name string, content []byte, c Changes) (*Spec, error) {
	l := loader{source: source, isStored: true, parse: func() (document.Node, error) { return document.ParseJSON(file, content) }}
	return l.load(name, c)
}

type loader struct {
	source   Source
	isStored bool
	parse    func() (document.Node, error)
}

func (l loader) load(name string, c Changes) (*Spec, error) {
	s, err := l.resolveWithChanges(c)
	if err != nil {
		return nil, err
	}
	if name == "" || name[0] == '.' {
		return nil, s.root.Errorf("a run is named after its file, which must not start with a dot; rename it")
	}
	s.Name = name + c.getNameSuffix()
	if err := l.validateEffects(s, c); err != nil {
		return nil, err
	}
	l.removeOverriddenViews(s, c)
	return s, nil
}

func (l loader) resolveWithChanges(c Changes) (*Spec, error) {
	root, err := l.parse()
	if err != nil {
		return nil, err
	}
	if l.isStored {
		root.SetLenient()
	}
	for _, argument := range c.Set {
		if err := root.ApplyOverride(argument, listSections); err != nil {
			return nil, err
		}
	}
	return resolve(root, l.source, l.isStored, c.Quick)
}

// validateEffects returns an error for the first key without effect that the user can correct: one
// that --set gave, or one of a TOML file that has no effect without the --set arguments either.
func (l loader) validateEffects(s *Spec, c Changes) error {
	invalidPaths := map[string]bool{}
	original := s
	if !l.isStored && len(c.Set) > 0 && len(s.ineffectiveKeys) > 0 {
		original, _ = l.resolveWithChanges(Changes{Quick: c.Quick}) // nil if only the overrides make it valid
	}
	if !l.isStored && original != nil {
		for _, key := range original.ineffectiveKeys {
			invalidPaths[key.node.GetPath()] = true
		}
	}
	for _, key := range s.ineffectiveKeys {
		if key.node.IsOverridden() || invalidPaths[key.node.GetPath()] {
			return key.node.Errorf("%s", key.reason)
		}
	}
	return nil
}

// Package runner takes a spec to its tables: it finds the spec, computes the trials that are not
// cached, and writes, opens and recomputes its results.
package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/w2lab/w2lab"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
)

// maxNameBytes leaves space for an extension within the 255 bytes of a file name.
const maxNameBytes = 200

// A Request is how a command line selects a run.
type Request struct {
	Argument        string // a TOML file, a results directory, the name of a spec, or the name of a stored run
	OutputDirectory string // contains results/ and figures/
	Changes         spec.Changes
	Name            string // replaces the name that follows from Argument and Changes
}

// A Run is a resolved spec with its origin.
type Run struct {
	Spec   *spec.Spec
	Origin store.Origin

	inputs          inputResolver
	storedFormat    int
	storedDirectory string // the results directory that Spec was read from, if any
}

// LoadRun resolves the spec of a request. It builds the panels and claims on placeholder tables,
// so that their errors are reported before any computation.
func LoadRun(request Request) (*Run, error) {
	run, err := resolveRequest(request)
	if err != nil {
		return nil, err
	}
	placeholder := run.Spec.Plan.GetPlaceholder()
	if len(run.Spec.Panels) > 0 { // the default panels have no keys to validate
		if _, err := figure.Build(run.Spec, placeholder); err != nil {
			return nil, err
		}
	}
	if _, err := claim.Check(run.Spec, placeholder); err != nil {
		return nil, err
	}
	return run, nil
}

func resolveRequest(request Request) (run *Run, err error) {
	if err := validateName(request.Name); err != nil {
		return nil, err
	}
	found, err := findSource(request.Argument)
	namedDirectory := store.GetResultsDirectory(request.OutputDirectory, request.Argument)
	switch {
	case hasMetadata(request.Argument):
		run, err = loadStoredSpec(request.Argument, request.Changes)
	case errors.Is(err, fs.ErrNotExist) && hasMetadata(namedDirectory):
		run, err = loadStoredSpec(namedDirectory, request.Changes)
	case err == nil:
		run, err = parseSource(found, request.Argument, request.Changes)
	}
	if err == nil {
		run.setName(request.Name)
	}
	return run, err
}

// setName applies --name, unless name is empty.
func (r *Run) setName(name string) {
	if name != "" {
		r.Spec.Name = name
		r.Spec.Command += " --name " + shellquote.Join(name)
	}
}

func validateName(name string) error {
	isReserved := func(r rune) bool { return r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) }
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-") || len(name) > maxNameBytes || strings.ContainsFunc(name, isReserved) {
		return fmt.Errorf(`--name must be a file name of at most %d bytes, without a leading . or - and without / \ : * ? " < > |, got %q`, maxNameBytes, name)
	}
	return nil
}

func hasMetadata(directory string) bool { return isFile(filepath.Join(directory, store.MetadataFile)) }

func parseSource(found source, argument string, changes spec.Changes) (*Run, error) {
	files := spec.Source{Directory: filepath.Dir(found.file), Fallback: found.fallback, IsLenient: found.isLenient}
	if found.path == "" {
		files.ReadFile = func(name string) ([]byte, error) { return w2lab.Configs.ReadFile(path.Join("configs", name)) }
	}
	resolved, err := files.Parse(found.file, found.text, changes)
	if err != nil {
		return nil, err
	}
	resolved.Command = "w2lab run " + shellquote.Join(argument) + changes.Flags()
	origin := store.Origin{SpecPath: found.path, Argument: argument, IsBuiltin: found.path == "", Set: changes.Set, Quick: changes.Quick}
	return &Run{Spec: resolved, Origin: origin, inputs: inputResolver{directory: filepath.Dir(found.path)}}, nil
}

// loadStoredSpec reads the resolved spec in a run.json. The run is named after the directory.
func loadStoredSpec(directory string, changes spec.Changes) (*Run, error) {
	metadata, err := store.ReadMetadata(directory)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(directory)
	if err != nil {
		return nil, err
	}
	inputs := locateInputs(directory, metadata.Origin)
	resolved, err := spec.Source{Directory: inputs.directory, ResolvePath: inputs.resolvePath}.FromJSON(filepath.Join(directory, store.MetadataFile), filepath.Base(absolute), metadata.Spec, changes)
	if err != nil {
		return nil, err
	}
	resolved.Command = metadata.Command + changes.Flags()
	origin := metadata.Origin
	origin.Set = slices.Concat(origin.Set, changes.Set)
	origin.Quick = cmp.Or(origin.Quick, changes.Quick)
	return &Run{Spec: resolved, Origin: origin, inputs: inputs, storedDirectory: directory, storedFormat: metadata.Format}, nil
}

// ParseNamedSpec returns the spec with a name of [ListBuiltinSpecs], without building its panels and claims.
func ParseNamedSpec(name string) (*spec.Spec, error) {
	found, err := findNamedSource(name)
	if err != nil {
		return nil, err
	}
	run, err := parseSource(found, name, spec.Changes{})
	if err != nil {
		return nil, err
	}
	return run.Spec, nil
}

package runner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
)

// CheckOverwrite returns a *files.OverwriteError if the run's tables or figure would replace an
// input, a read-only file, another spec's results, or a file that w2lab did not write.
func (r *Run) CheckOverwrite(outputDirectory string, force bool) error {
	guard := r.newGuard(force)
	directory := store.GetResultsDirectory(outputDirectory, r.Spec.Name)
	return cmp.Or(
		checkIsDirectory(directory),
		checkIsDirectory(filepath.Dir(store.GetFigureStem(outputDirectory, r.Spec.Name))),
		r.checkOwnership(directory, force),
		store.CheckOverwrite(guard, directory),
		guard.CheckFigure(store.GetFigureStem(outputDirectory, r.Spec.Name), store.IsResultsDirectory(directory)),
	)
}

// checkIsDirectory rejects a file at the path of an output directory.
func checkIsDirectory(path string) error {
	if isFile(path) {
		return &files.OverwriteError{Path: path, Reason: "is a file where a directory is needed"}
	}
	return nil
}

// checkFigureOverwrite is [Run.CheckOverwrite] for the figure alone.
func (s *StoredRun) checkFigureOverwrite(outputDirectory string, force bool) error {
	directory := store.GetResultsDirectory(outputDirectory, s.Spec.Name)
	if !isSameFile(directory, s.Directory) {
		if err := s.checkOwnership(directory, force); err != nil {
			return err
		}
	}
	return s.newGuard(force).CheckFigure(store.GetFigureStem(outputDirectory, s.Spec.Name), store.IsResultsDirectory(directory))
}

func (r *Run) newGuard(force bool) *files.Guard {
	guard := &files.Guard{Force: force}
	guard.AddInputs(r.GetInputPaths()...)
	return guard
}

// checkOwnership rejects a results directory that was made from another spec or with other overrides.
func (r *Run) checkOwnership(directory string, force bool) error {
	if force || !hasMetadata(directory) || !store.IsResultsDirectory(directory) || isSameFile(directory, r.storedDirectory) {
		return nil
	}
	metadata, err := store.ReadMetadata(directory)
	switch {
	case metadata.Format > store.Format:
		return &files.OverwriteError{Path: directory, Reason: "has results of a newer w2lab", Forceable: true}
	case err != nil:
		return nil //nolint:nilerr // corrupted results are repaired by running the command again
	case metadata.HasSameOverrides(r.Origin) && hasSameSource(metadata.Origin, r.Origin):
		return nil
	}
	// A spec that was moved or copied without a change reproduces the same results.
	recorded, err := spec.FromJSON(store.MetadataFile, r.Spec.Name, metadata.Spec, spec.Changes{})
	if err == nil && !isFile(metadata.SpecPath) && haveEqualJSON(recorded, r.Spec) {
		return nil
	}
	producer := fmt.Sprintf("`%s`", metadata.Command)
	if metadata.SpecPath != "" {
		producer += " with the spec " + shortenPath(metadata.SpecPath)
	}
	return &files.OverwriteError{Path: directory, Reason: "has the results of another run, " + producer + " (--name gives this run another name)", Forceable: true}
}

// hasSameSource reports whether a stored run and the current one come from the same spec file or
// shipped spec. A shipped spec is identified by its name, both in the binary and in configs/.
func hasSameSource(stored, current store.Origin) bool {
	storedPath := stored.SpecPath
	if storedPath == "" && !stored.IsBuiltin { // format 1 recorded only the argument
		found, err := findSource(stored.Argument)
		if err != nil {
			return stored.Argument == current.Argument || hasPathSuffix(current.SpecPath, stored.Argument)
		}
		storedPath = found.path
	}
	if isFile(storedPath) && isFile(current.SpecPath) {
		return isSameFile(storedPath, current.SpecPath)
	}
	if name := getShippedName(storedPath, stored.Argument); name != "" {
		return name == getShippedName(current.SpecPath, current.Argument)
	}
	return storedPath == current.SpecPath
}

// getShippedName returns NAME for configs/NAME.toml or a built-in spec, and otherwise "".
func getShippedName(path, argument string) string {
	switch {
	case path == "":
		return argument
	case filepath.Base(filepath.Dir(path)) == "configs":
		return strings.TrimSuffix(filepath.Base(path), ".toml")
	}
	return ""
}

// hasPathSuffix reports whether argument could have named path from some working directory.
func hasPathSuffix(path, argument string) bool {
	suffix := filepath.Join(string(filepath.Separator), argument) // drops leading ".." elements
	return strings.HasSuffix(path, suffix) || strings.HasSuffix(path, suffix+".toml")
}

func isSameFile(firstPath, secondPath string) bool {
	first, firstError := os.Stat(firstPath)
	second, secondError := os.Stat(secondPath)
	return firstError == nil && secondError == nil && os.SameFile(first, second)
}

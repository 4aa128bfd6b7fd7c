package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/store"
)

// snapshotInputsName is the subdirectory, beside a snapshot's run.json, that mirrors the absolute paths of its input files.
const snapshotInputsName = ".inputs"

// An inputResolver maps the file names in a spec to paths.
type inputResolver struct {
	directory    string // the spec's, absolute
	snapshotRoot string // empty unless the run is a snapshot
}

// locateInputs returns the resolver of the spec stored in a results directory or a snapshot.
func locateInputs(resultsDirectory string, origin store.Origin) inputResolver {
	inputs := inputResolver{directory: store.ResolveDirectory(filepath.Dir(origin.SpecPath))}
	root := filepath.Join(store.ResolveDirectory(resultsDirectory), snapshotInputsName)
	if _, err := os.Stat(root); err == nil {
		inputs.snapshotRoot = root
	} else if found, err := findRecordedSource(origin); err == nil {
		inputs.directory = store.ResolveDirectory(filepath.Dir(found.path))
	}
	return inputs
}

// getOriginalPath returns the absolute path of the user's own file.
func (r inputResolver) getOriginalPath(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.directory, name)
}

// resolvePath returns the path of the snapshot's copy if there is one, and otherwise that of the original.
func (r inputResolver) resolvePath(name string) string {
	original := r.getOriginalPath(name)
	if r.snapshotRoot != "" {
		if _, err := os.Lstat(getMirrorPath(r.snapshotRoot, original)); err == nil {
			return getMirrorPath(r.snapshotRoot, original)
		}
	}
	return original
}

func getMirrorPath(root, path string) string {
	return filepath.Join(root, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// GetInputPaths returns the spec's file and the files that it names.
func (r *Run) GetInputPaths() []string {
	paths := []string{r.Origin.SpecPath}
	for _, name := range slices.AppendSeq(r.listInputFiles(), maps.Keys(r.Spec.GetStoredFiles())) {
		paths = append(paths, r.inputs.getOriginalPath(name))
	}
	return paths
}

// listInputFiles returns the names of the data files, and of the dependencies that exist.
func (r *Run) listInputFiles() []string {
	names := r.Spec.GetInputFiles()
	for _, command := range r.getUsedCommands() {
		dependencies, _ := r.listDependencies(command) // PlanWork reports a missing input
		names = append(names, dependencies...)
	}
	return names
}

package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
)

// An Export is a copy of a spec to edit.
type Export struct {
	Text       []byte       // the source, or the resolved spec of a results directory
	Companions []files.File // the reference values that the copy's directory lacks
	// MissingInputs are the data files and programs, relative to the spec, that the copy's directory lacks.
	MissingInputs []string
}

// ExportSpec returns the spec that argument names, for a copy in directory.
func ExportSpec(argument, directory string) (export Export, err error) {
	var run *Run
	if hasMetadata(argument) {
		if run, err = loadStoredSpec(argument, spec.Changes{}); err != nil {
			return export, err
		}
		if export.Text, err = run.Spec.EncodeTOML(); err != nil {
			return export, err
		}
	} else {
		found, err := findSource(argument)
		if err != nil {
			return export, err
		}
		export.Text = found.text
		if run, err = parseSource(found, argument, spec.Changes{}); err != nil {
			return export, nil //nolint:nilerr // an invalid spec is copied in order to correct it
		}
	}
	destination := inputResolver{directory: store.ResolveDirectory(directory)}
	names := run.listInputFiles()
	storedFiles := run.Spec.GetStoredFiles()
	for _, name := range slices.Sorted(maps.Keys(storedFiles)) {
		content, err := os.ReadFile(destination.resolvePath(name))
		if !filepath.IsLocal(name) {
			names = append(names, name)
		} else if err != nil || files.DecodeText(content) != storedFiles[name] {
			export.Companions = append(export.Companions, files.File{Path: filepath.Join(directory, name), Content: []byte(storedFiles[name])})
		}
	}
	export.MissingInputs = slices.DeleteFunc(names, func(name string) bool { return isFile(destination.resolvePath(name)) })
	return export, nil
}

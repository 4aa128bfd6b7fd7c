package runner

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/w2lab/w2lab"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/suggest"
)

// A source is the TOML text of a spec.
type source struct {
	file string // as errors name it
	path string // absolute; empty for a built-in spec
	text []byte
	// fallback is a stored spec, which stands in for the data and reference files that are absent.
	fallback *spec.Spec
	// isLenient accepts what only the release of format 1 accepted, such as keys without effect.
	isLenient bool
}

// ListBuiltinSpecs returns the names of the shipped specs.
func ListBuiltinSpecs() (names []string) {
	entries, _ := w2lab.Configs.ReadDir("configs") // an embedded directory cannot fail
	for _, entry := range entries {
		if name, isSpec := strings.CutSuffix(entry.Name(), ".toml"); isSpec {
			names = append(names, name)
		}
	}
	return names
}

func getConfigPath(name string) string { return "configs/" + name + ".toml" }

// findSource reads the TOML file that argument names, with or without its extension, or else the
// named spec. If there is none, the error wraps fs.ErrNotExist.
func findSource(argument string) (source, error) {
	for _, file := range []string{argument, argument + ".toml"} {
		if isFile(file) {
			return readSource(file)
		}
	}
	return findNamedSource(argument)
}

// findNamedSource reads configs/NAME.toml in the working directory, or else the built-in copy.
func findNamedSource(name string) (source, error) {
	file := getConfigPath(name)
	if isFile(file) {
		return readSource(file)
	}
	text, err := w2lab.Configs.ReadFile(file)
	if err != nil {
		return source{}, fmt.Errorf("%s: %w, and no spec has that name; %s", name, fs.ErrNotExist, suggest.Hint(name, ListBuiltinSpecs()))
	}
	return source{file: file, text: text}, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func readSource(file string) (source, error) {
	stream, err := os.Open(file)
	if err != nil {
		return source{}, err
	}
	text, err := io.ReadAll(io.LimitReader(stream, spec.MaxBytes+1))
	path := filepath.Join(store.ResolveDirectory(filepath.Dir(file)), filepath.Base(file))
	return source{file: file, path: path, text: text}, errors.Join(err, stream.Close())
}

// getName returns the file's name without its extension.
func (s source) getName() string {
	return strings.TrimSuffix(filepath.Base(s.file), filepath.Ext(s.file))
}

func (s source) getOrigin() store.Origin {
	return store.Origin{SpecPath: s.path, Argument: s.getName(), IsBuiltin: s.path == ""}
}

// isShipped reports whether the text is that of the built-in spec of the same name.
func (s source) isShipped() bool {
	builtin, err := w2lab.Configs.ReadFile(getConfigPath(s.getName()))
	return err == nil && string(builtin) == string(s.text)
}

// findRecordedSource reads the spec that a run was made from. If it no longer exists, the error
// wraps fs.ErrNotExist.
func findRecordedSource(origin store.Origin) (source, error) {
	switch {
	case origin.IsBuiltin:
		return findNamedSource(origin.Argument)
	case isFile(origin.SpecPath):
		return readSource(shortenPath(origin.SpecPath))
	}
	return findSource(origin.Argument) // format 1, or the results were moved away from the spec
}

// shortenPath returns an absolute path relative to the working directory, if that is shorter.
func shortenPath(path string) string {
	if relative, err := filepath.Rel(store.ResolveDirectory("."), path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}

// DescribeSource names the spec of a run as a command line in the working directory would.
func DescribeSource(origin store.Origin) string {
	if isFile(origin.SpecPath) {
		return shortenPath(origin.SpecPath)
	}
	return origin.Argument
}

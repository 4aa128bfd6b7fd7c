package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/files"
)

// A Source says where the files that a spec names are.
type Source struct {
	// Directory is what relative names start from.
	Directory string
	// IsLenient makes Parse accept what FromJSON does. It is for the TOML file of results of format 1.
	IsLenient bool
	// ReadFile, if not nil, reads the files that [Spec.ReadStoredFile] is asked for, by their names in the spec.
	ReadFile func(name string) ([]byte, error)
	// ResolvePath, if not nil, maps each name to its path, in place of Directory.
	ResolvePath func(name string) string
	// Fallback, if not nil, is a stored spec whose derived values stand in for files that do not exist.
	Fallback *Spec
}

// storedTextPrefix starts the keys of [Spec.ReadStoredFile] in Spec.Derived.
const storedTextPrefix = "text of "

func (s Source) getPath(name string) string {
	if s.ResolvePath != nil {
		return s.ResolvePath(name)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Directory, name)
}

// readFile returns at most MaxBytes + 1 bytes of a file on disk.
func (s Source) readFile(name string) ([]byte, error) {
	if s.ReadFile != nil {
		return s.ReadFile(name)
	}
	file, err := os.Open(s.getPath(name))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// inputFiles implements experiments.Files.
type inputFiles struct {
	source  Source
	names   []string
	stored  map[string]string // Spec.Derived as run.json has it
	derived map[string]string // the entries in use
}

func (f *inputFiles) GetPath(name string) string {
	f.names = append(f.names, name)
	return f.source.getPath(name)
}

func (f *inputFiles) Derive(key string, compute func() (string, error)) (text string, err error) {
	text, ok := f.derived[key]
	if !ok {
		text, ok = f.stored[key]
	}
	if !ok {
		text, err = compute()
	}
	if errors.Is(err, fs.ErrNotExist) && f.source.Fallback != nil {
		if text, ok = f.source.Fallback.files.derived[key]; ok {
			err = nil
		}
	}
	if err != nil {
		return "", err
	}
	f.derived[key] = text
	return text, nil
}

// GetInputFiles returns the data files that the trials read, sorted, as the spec names them.
func (s *Spec) GetInputFiles() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.files.names)))
}

// ReadStoredFile returns the text of a small file beside the spec, and keeps it in the resolved
// spec. A stored spec returns the text that it kept.
func (s *Spec) ReadStoredFile(name string) (string, error) {
	return s.files.Derive(storedTextPrefix+name, func() (string, error) {
		content, err := s.files.source.readFile(name)
		if len(content) > MaxBytes {
			return "", fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxBytes>>20)
		}
		return files.DecodeText(content), err
	})
}

// GetStoredFiles returns the text of each file that [Spec.ReadStoredFile] has read, by its name.
func (s *Spec) GetStoredFiles() map[string]string {
	texts := map[string]string{}
	for key, text := range s.files.derived {
		if name, ok := strings.CutPrefix(key, storedTextPrefix); ok {
			texts[name] = text
		}
	}
	return texts
}

// Package files replaces files atomically, and guards existing files against replacement.
package files

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	temporarySuffix = ".w2lab-tmp"
	// staleAge is the age from which a temporary file is attributed to a killed process. It far exceeds
	// the seconds that staging takes.
	staleAge = time.Hour
)

// A File is a path with its new content.
type File struct {
	Path    string
	Content []byte
}

// A Replacer replaces files. Its zero value is ready to use.
type Replacer struct {
	// BeforeStep, if set, runs before each "write" and "rename", and an error fails that step.
	// Tests inject faults with it. Writes call it concurrently.
	BeforeStep func(operation, path string) error
}

// Replace calls [Replacer.Replace] with the files in the order of their paths.
func Replace(contents map[string][]byte) error {
	var ordered []File
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		ordered = append(ordered, File{path, contents[path]})
	}
	return Replacer{}.Replace(ordered)
}

// Replace writes every file to a temporary path, creating directories as needed, and then renames
// them in order. A failed write therefore changes no file, and a crash never truncates one.
// Files that already have their content are skipped.
func (r Replacer) Replace(ordered []File) error {
	temporaryPaths := make([]string, len(ordered))
	defer func() {
		for _, path := range temporaryPaths {
			if path != "" {
				_ = os.Remove(path) // the error of the failed step is the one to report
			}
		}
	}()
	var group errgroup.Group // the calls of fsync overlap
	for index, file := range ordered {
		group.Go(func() error {
			if hasContent(file) {
				return nil
			}
			temporaryPaths[index] = filepath.Join(filepath.Dir(file.Path), "."+rand.Text()+temporarySuffix)
			return r.runStep("write", file.Path, func() error { return writeAndSync(temporaryPaths[index], file.Content) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	directories := map[string]bool{}
	for index, file := range ordered {
		if temporaryPaths[index] == "" {
			continue
		}
		if err := r.runStep("rename", file.Path, func() error { return os.Rename(temporaryPaths[index], file.Path) }); err != nil {
			return err
		}
		temporaryPaths[index] = ""
		directories[filepath.Dir(file.Path)] = true
	}
	for directory := range directories {
		removeStaleFiles(directory)
	}
	return nil
}

func (r Replacer) runStep(operation, path string, step func() error) error {
	if r.BeforeStep != nil {
		if err := r.BeforeStep(operation, path); err != nil {
			return WrapWriteError(path, err)
		}
	}
	return WrapWriteError(path, step())
}

func hasContent(file File) bool {
	info, err := os.Stat(file.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(file.Content)) {
		return false
	}
	content, err := os.ReadFile(file.Path)
	return err == nil && bytes.Equal(content, file.Content)
}

func writeAndSync(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// IsTemporary reports whether a file name is that of a file which [Replacer.Replace] staged.
func IsTemporary(name string) bool { return strings.HasSuffix(name, temporarySuffix) }

func removeStaleFiles(directory string) {
	entries, _ := os.ReadDir(directory) // the cleanup is optional
	for _, entry := range entries {
		if !IsTemporary(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAge {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
}

// WrapWriteError adds the path and the correction to an error of the file system. It returns nil for nil.
func WrapWriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	} else if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkError.Err
	}
	return fmt.Errorf("cannot write %s: %w; check the free space and the permissions of its directory and that no program has it open, and run the command again", path, err)
}

package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// prefixBytes is the length of the prefix that identifies a file's producer. It exceeds the header
// line of any table and the preamble of any figure or report.
const prefixBytes = 64 << 10

// An OverwriteError reports an existing file that a command must not replace.
type OverwriteError struct {
	Path      string
	Reason    string // a predicate, such as "is read-only"
	Forceable bool   // whether --force permits the replacement
}

func (e *OverwriteError) Error() string {
	if e.Forceable {
		return fmt.Sprintf("%s %s; choose another output path, or replace it with --force", e.Path, e.Reason)
	}
	return fmt.Sprintf("%s %s, which even --force does not replace; choose another output path", e.Path, e.Reason)
}

// A Guard decides, before any work, whether a command may replace existing files.
type Guard struct {
	Force bool // the value of --force

	inputs []fs.FileInfo
}

// AddInputs registers input files of the command. Paths that do not exist are ignored.
func (g *Guard) AddInputs(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			g.inputs = append(g.inputs, info)
		}
	}
}

// AddInputStream registers the file behind a stream such as standard input, if there is one.
func (g *Guard) AddInputStream(stream io.Reader) {
	if file, ok := stream.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			g.inputs = append(g.inputs, info)
		}
	}
}

// Check returns an *OverwriteError if path exists and is an input, a directory or, without Force,
// read-only or not an earlier output. isOwnOutput decides the last from the file's first 64 KiB.
func (g *Guard) Check(path string, isOwnOutput func(prefix []byte) bool) error {
	link, err := os.Lstat(path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to replace; an unusable path fails when it is written
	}
	info, err := os.Stat(path)
	if err != nil {
		info = link // a dangling symbolic link
	}
	switch {
	case slices.ContainsFunc(g.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) }):
		return &OverwriteError{Path: path, Reason: "is an input of this command"}
	case info.IsDir():
		return &OverwriteError{Path: path, Reason: "is a directory"}
	case g.Force:
		return nil
	case info.Mode().IsRegular() && isReadOnly(path, info):
		return &OverwriteError{Path: path, Reason: "is read-only", Forceable: true}
	case !info.Mode().IsRegular() || !isOwnOutput(ReadPrefix(path)):
		return &OverwriteError{Path: path, Reason: "exists and is not an earlier output of this w2lab command", Forceable: true}
	}
	return nil
}

// isReadOnly checks the mode bits, which also apply to root, and then this user's access.
func isReadOnly(path string, info fs.FileInfo) bool {
	if info.Mode().Perm()&0o222 == 0 {
		return true
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close() // nothing was written
	}
	return errors.Is(err, fs.ErrPermission)
}

// ReadPrefix returns the first 64 KiB of a file, or nil if it is unreadable.
func ReadPrefix(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // opening a named pipe would block
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // read-only
	prefix, _ := io.ReadAll(io.LimitReader(file, prefixBytes))
	return prefix
}

// GetHeaderLine returns the first line of a text file, without byte-order mark and line terminator.
func GetHeaderLine(prefix []byte) string {
	line, _, _ := strings.Cut(DecodeText(prefix), "\n")
	return strings.TrimSuffix(line, "\r")
}

// NewSubstringMatcher returns a predicate for [Guard.Check] that accepts a prefix containing marker.
func NewSubstringMatcher(marker string) func(prefix []byte) bool {
	return func(prefix []byte) bool { return bytes.Contains(prefix, []byte(marker)) }
}

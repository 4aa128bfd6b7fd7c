package store

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/files"
)

var (
	metadataPreamble = regexp.MustCompile(`^\s*\{\s*"format":\s*\d+,\s*"command":\s*"w2lab `)
	tableHeader      = regexp.MustCompile(`^sweep,(.*,)?estimator,realizations?,`)
)

func isOwnContent(name string, prefix []byte) bool {
	if name == MetadataFile {
		return metadataPreamble.MatchString(files.DecodeText(prefix))
	}
	return tableHeader.MatchString(files.GetHeaderLine(prefix))
}

func isOwnFile(directory, name string) bool {
	if isOwnContent(name, files.ReadPrefix(filepath.Join(directory, name))) {
		return true
	}
	if name != MetadataFile {
		return false
	}
	metadata, err := ReadMetadata(directory) // a JSON tool may have reordered the keys
	return err == nil && strings.HasPrefix(metadata.Command, "w2lab ")
}

// CheckOverwrite returns a *files.OverwriteError if guard protects one of the files of a results
// directory, or the directory has only files that w2lab did not write. It does not compare specs.
func CheckOverwrite(guard *files.Guard, directory string) error {
	for _, name := range append([]string{MetadataFile}, tableFiles...) {
		isOwnOutput := func(prefix []byte) bool {
			return isOwnFile(directory, name) || IsResultsDirectory(directory) && isTruncatedOutput(name, string(prefix))
		}
		if err := guard.Check(filepath.Join(directory, name), isOwnOutput); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(directory) // an unusable path fails when it is written
	hasVisibleFiles := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && !slices.Contains(tableFiles, entry.Name())
	})
	if hasVisibleFiles && !IsResultsDirectory(directory) && !guard.Force {
		return &files.OverwriteError{Path: directory, Reason: "is not empty and is not a results directory of w2lab", Forceable: true}
	}
	return nil
}

// isTruncatedOutput accepts a file that was truncated before the end of its identifying preamble.
func isTruncatedOutput(name, content string) bool {
	preamble := "sweep,"
	if name == MetadataFile {
		preamble = "{\n \"format\""
	}
	return strings.HasPrefix(preamble, content) || strings.HasPrefix(content, preamble) && (name == MetadataFile || !strings.Contains(content, "\n"))
}

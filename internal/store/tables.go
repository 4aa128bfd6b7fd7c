package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/w2lab/w2lab/internal/files"
)

const (
	// maxWriteAttempts bounds the retries after another process wrote the same directory concurrently.
	maxWriteAttempts = 5
	// maxRetryDelay is the range of the random delay before a retry; the renames take far less.
	maxRetryDelay = 200 * time.Millisecond
)

// Tables holds the CSV text of each table of a run, by file name.
type Tables map[string]string

// normalizeText undoes what an editor may change when it saves a table: the line terminators.
func normalizeText(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if trimmed := strings.TrimRight(text, "\n"); len(trimmed) != len(text)-1 {
		return trimmed + "\n"
	}
	return text
}

func computeChecksum(text string) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, normalizeText(text)) // a hash cannot fail
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// ReadTables returns the tables of a results directory, after verifying them against the checksums
// of metadata. Format 1 has no checksums.
func ReadTables(directory string, metadata Metadata) (Tables, error) {
	tables := Tables{}
	for _, name := range tableFiles {
		path := filepath.Join(directory, name)
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing", path)
		} else if err != nil {
			return nil, err
		}
		tables[name] = files.DecodeText(content)
		if metadata.Format == 1 {
			continue // without a checksum, a missing line terminator is the only sign of truncation
		}
		tables[name] = normalizeText(tables[name])
		if computeChecksum(tables[name]) != metadata.Checksums[name] {
			return nil, fmt.Errorf("%s does not match its checksum in %s: it was edited or truncated, or the run that wrote it was interrupted", path, MetadataFile)
		}
	}
	return tables, nil
}

// WriteRun replaces the files of a results directory, and the run's figures.
//
// run.json is renamed first and the tables last. A reader that finds the old run.json therefore finds
// the old tables, even in format 1, and one that finds the new run.json rejects any old table by its checksum.
func WriteRun(replacer files.Replacer, directory string, metadata Metadata, tables Tables, figures []files.File) error {
	metadata.Checksums = map[string]string{}
	var tableContents []files.File
	for _, name := range tableFiles {
		metadata.Checksums[name] = computeChecksum(tables[name])
		tableContents = append(tableContents, files.File{Path: filepath.Join(directory, name), Content: []byte(tables[name])})
	}
	metadataFile, err := EncodeMetadata(directory, metadata)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err := replacer.Replace(slices.Concat([]files.File{metadataFile}, figures, tableContents)); err != nil {
			return err
		}
		// Concurrent writers interleave their renames. The last to finish detects that here.
		if err := verifyDirectory(directory); err == nil || attempt == maxWriteAttempts {
			return err
		}
		time.Sleep(rand.N(maxRetryDelay))
	}
}

func verifyDirectory(directory string) error {
	metadata, err := ReadMetadata(directory)
	if err == nil {
		_, err = ReadTables(directory, metadata)
	}
	return err
}

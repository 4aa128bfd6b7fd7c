// Package pointfile reads tables of numbers as spreadsheets, pandas, R and NumPy write them.
// A file with two plausible interpretations is an error that names both and the flag that selects
// one. docs/estimate.md lists the rules.
package pointfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Size limits of one input.
const (
	maxFileBytes   = 4 << 30
	maxStreamBytes = 1 << 30  // of a pipe or device, whose size is unknown until it ends
	maxLineBytes   = 16 << 20 // 160 characters for each of ot.MaxDimension columns
	chunkBytes     = 1 << 20
	signatureBytes = 4096 // the prefix that identifies the file type
)

// Options holds the values of the flags that control reading. The zero value gives the defaults.
type Options struct {
	// Formats has no entry, one for all files, or one per file.
	Formats []Format
	// Columns and Exclude list column names, numbers from 1, or ranges of either.
	Columns, Exclude []string
	// Weights and Counts have no entry, one for all files, or one per file, where "" means none.
	Weights, Counts []string
	// GroupColumn splits a file into one sample per distinct value.
	GroupColumn string
	// DropMissing drops the rows with a missing value in a selected column.
	DropMissing bool
	// IsGrid reads each file as an array of cell masses.
	IsGrid bool
	// Stdin is read for the path "-".
	Stdin io.Reader
	// ReadFile, if not nil, returns the content of a path in place of the file system.
	ReadFile func(path string) ([]byte, error)
}

// A Sample is a file, or one group of its rows. Its JSON form describes the input.
type Sample struct {
	File          string   `json:"file"`
	Group         string   `json:"group,omitempty"`
	Columns       []string `json:"columns,omitempty"`
	WeightsColumn string   `json:"weights,omitempty"`
	CountsColumn  string   `json:"counts,omitempty"`
	DroppedRows   int      `json:"dropped_rows,omitzero"` // of the whole file
	Notes         []string `json:"notes,omitempty"`

	Points     [][]float64 `json:"-"` // nil for a grid
	Masses     []float64   `json:"-"` // the weights, the counts or the grid's cells; nil for equal weights
	Shape      []int       `json:"-"` // of a grid
	RowNumbers []int       `json:"-"` // of the points among the file's data rows, from 1
}

// ReadSamples returns one sample per file, or per group if options.GroupColumn is set.
// All samples have the same coordinates in the same order.
func ReadSamples(paths []string, options Options) (samples []Sample, err error) {
	if err := options.validateFlags(len(paths)); err != nil {
		return nil, err
	}
	tables := make([]*table, len(paths))
	errs := make([]error, len(paths)) // by file, so that the reported error is deterministic
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, path := range paths {
		group.Go(func() error {
			tables[index], errs[index] = readTable(path, getFileOption(options.Formats, index), options)
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	selections := make([]selection, len(tables))
	for index, t := range tables {
		if selections[index], err = selectColumns(t, index, options); err != nil {
			return nil, cmp.Or(t.commaError, err)
		}
	}
	if err := validateCommaLines(selections, len(options.Columns) > 0); err != nil {
		return nil, err
	}
	if options.IsGrid {
		return extractGrids(selections)
	}
	if err := matchColumns(selections, len(options.Columns) > 0); err != nil {
		return nil, err
	}
	for _, s := range selections {
		groups, err := s.extractGroups(options.DropMissing)
		if err != nil {
			return nil, err
		}
		samples = append(samples, groups...)
	}
	return samples, nil
}

func (o Options) validateFlags(fileCount int) error {
	for index := range fileCount {
		if _, err := getFileOption(o.Formats, index).parseDialect(); err != nil {
			return err
		}
		if getFileOption(o.Weights, index) != "" && getFileOption(o.Counts, index) != "" {
			return errors.New("--weights and --counts both apply to one file; use --counts for frequencies, or --weights for one draw per row")
		}
	}
	return cmp.Or(validateOptionCount("--weights", o.Weights, fileCount), validateOptionCount("--counts", o.Counts, fileCount))
}

// getFileOption returns a file's entry in a list of no entry, one for all files, or one per file.
func getFileOption[T any](values []T, fileIndex int) (value T) {
	if len(values) == 0 {
		return value
	}
	return values[min(fileIndex, len(values)-1)]
}

func readTable(path string, format Format, options Options) (*table, error) {
	d, err := format.parseDialect()
	if err != nil {
		return nil, err
	}
	var content []byte
	switch {
	case path == "-" && options.Stdin != nil:
		path = "standard input"
		content, err = readStream(path, options.Stdin)
	case options.ReadFile != nil:
		content, err = options.ReadFile(path)
	default:
		content, err = readFile(path)
	}
	if err = cmp.Or(err, validateFileType(path, content)); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(content, []byte(npyMagic)) {
		return parseArray(path, content, options)
	}
	return parseText(path, files.DecodeText(content), d, options.GroupColumn)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return readStream(path, file)
	} else if info.Size() > maxFileBytes {
		return nil, newLimitError(path)
	}
	return os.ReadFile(path)
}

// readStream reads a pipe or device, and stops at once if it starts with binary data.
func readStream(name string, input io.Reader) ([]byte, error) {
	buffered := bufio.NewReaderSize(input, signatureBytes)
	signature, err := buffered.Peek(signatureBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := validateFileType(name, signature); err != nil {
		return nil, err
	}
	// Unlike io.ReadAll, this joins no chunks of an endless input, which would double its memory.
	var chunks [][]byte
	for len(chunks)*chunkBytes <= maxStreamBytes {
		chunk := make([]byte, chunkBytes)
		count, err := io.ReadFull(buffered, chunk)
		chunks = append(chunks, chunk[:count])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return bytes.Join(chunks, nil), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s exceeds the limit of %d GiB for a pipe or device; pass a regular file, or take a subsample", name, maxStreamBytes>>30)
}

func validateFileType(name string, content []byte) error {
	switch signature := content[:min(len(content), signatureBytes)]; {
	case bytes.HasPrefix(signature, []byte("PK\x03\x04")):
		return fmt.Errorf("%s is a workbook or an .npz archive; save the one table as CSV or .npy", name)
	case bytes.HasPrefix(signature, []byte("\x1f\x8b")):
		return fmt.Errorf("%s is compressed with gzip; decompress it first", name)
	case !bytes.HasPrefix(signature, []byte(npyMagic)) && strings.Contains(files.DecodeText(signature), "\x00"):
		return fmt.Errorf("%s contains NUL bytes, so it is neither text nor a .npy file; save it as CSV in UTF-8", name)
	}
	return nil
}

func newLimitError(name string) error {
	return fmt.Errorf("%s exceeds the limits of %d GiB, %d rows and %d columns; take a subsample", name, maxFileBytes>>30, ot.MaxPoints, ot.MaxDimension)
}

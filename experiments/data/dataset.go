package data

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/stat"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/pointfile"
)

// A dataset is the points of two files. Its JSON identifies them, whatever the files' names and formats.
type dataset struct {
	SHA256    string `json:"sha256"` // of the points
	Dimension int    `json:"dimension"`
	RowCounts [2]int `json:"rows"`
	// TotalVariance is summed over the columns and the files, and has three digits, so that it is the same on every CPU.
	TotalVariance float64 `json:"total_variance"`

	names, paths [2]string
	options      pointfile.Options
}

var pointsMemo experiments.Memo[[2][][]float64]

// resolveFiles replaces the file names and the reading keys by their dataset. It reads the files,
// unless the spec is a stored one.
func resolveFiles(m experiments.Measures, files experiments.Files) (experiments.Measures, error) {
	set := dataset{options: getOptions(m)}
	for side, key := range fileKeys {
		set.names[side] = m.Get[string](key)
		set.paths[side] = files.GetPath(set.names[side])
	}
	readingKeys := maps.Clone(m)
	delete(readingKeys, truthKey)
	description, _ := json.Marshal(readingKeys) // texts and booleans
	summary, err := files.Derive("dataset of "+string(description), func() (string, error) {
		points, err := set.readPoints()
		if err != nil {
			return "", err
		}
		set.summarizePoints(points)
		_, _ = pointsMemo.Get(set.SHA256, set.getPointBytes(), func() ([2][][]float64, error) { return points, nil }) // saves a second read
		summary, err := json.Marshal(set)
		return string(summary), err
	})
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(summary), &set); err != nil {
		return nil, fmt.Errorf("the stored description of %s and %s is invalid: %w", set.names[0], set.names[1], err)
	}
	resolved := experiments.Measures{experiments.DimensionKey: set.Dimension, datasetKey: set}
	if truth, ok := m[truthKey]; ok {
		resolved[truthKey] = truth
	}
	return resolved, nil
}

// readPoints returns a *keyerror.Error of the file that it cannot read.
func (s dataset) readPoints() (points [2][][]float64, err error) {
	for side, key := range fileKeys {
		info, err := os.Stat(s.paths[side])
		if err != nil {
			return points, keyerror.Errorf(key, "cannot read %s: %w; a relative path starts from the spec's directory", key, err)
		}
		if !info.Mode().IsRegular() {
			return points, keyerror.Errorf(key, "%s = %q is not a regular file", key, s.names[side])
		}
		if s.paths[side] == "-" { // not standard input
			s.paths[side] = "." + string(filepath.Separator) + "-"
		}
	}
	samples, err := pointfile.ReadSamples(s.paths[:], s.options)
	if err != nil {
		return points, locateReadError(err, s.paths)
	}
	return [2][][]float64{samples[0].Points, samples[1].Points}, nil
}

// summarizePoints sets the exported fields.
func (s *dataset) summarizePoints(points [2][][]float64) {
	s.Dimension, s.RowCounts = len(points[0][0]), [2]int{len(points[0]), len(points[1])}
	hash := sha256.New()
	fmt.Fprintln(hash, s.Dimension, s.RowCounts)
	totalVariance := 0.0
	for _, cloud := range points {
		column, encoded := make([]float64, len(cloud)), make([]byte, 0, 8*len(cloud))
		for axis := range s.Dimension {
			encoded = encoded[:0]
			for i, x := range cloud {
				column[i] = x[axis]
				encoded = binary.LittleEndian.AppendUint64(encoded, math.Float64bits(x[axis]))
			}
			hash.Write(encoded)
			totalVariance += stat.PopVariance(column, nil)
		}
	}
	s.SHA256 = hex.EncodeToString(hash.Sum(nil))
	if _, err := fmt.Sscan(fmt.Sprintf("%.2e", totalVariance), &s.TotalVariance); err != nil || !(s.TotalVariance <= math.MaxFloat64) {
		s.TotalVariance = math.MaxFloat64
	}
}

// loadPoints returns the points that the dataset describes, or an error if the files now hold others.
func (s dataset) loadPoints() ([2][][]float64, error) {
	return pointsMemo.Get(s.SHA256, s.getPointBytes(), func() ([2][][]float64, error) {
		points, err := s.readPoints()
		if err != nil {
			return points, err
		}
		current := s
		current.summarizePoints(points)
		if current.SHA256 != s.SHA256 {
			return points, fmt.Errorf("%s or %s has changed since the spec was read; run the spec's TOML file again", s.names[0], s.names[1])
		}
		return points, nil
	})
}

func (s dataset) getPointBytes() int64 {
	const bytesPerSlice, bytesPerNumber = 24, 8
	return int64(s.RowCounts[0]+s.RowCounts[1]) * int64(bytesPerSlice+bytesPerNumber*s.Dimension)
}

func (s dataset) estimateMemory() int64 {
	// While it parses, the reader holds the text, of up to 25 bytes a number, its decoded copy and the columns.
	const readingFactor = 12
	return readingFactor*s.getPointBytes() + experiments.EstimateMemoBytes(s.getPointBytes())
}

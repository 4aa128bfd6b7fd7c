// Package store reads and writes a results directory: its tables, and run.json with their checksums
// and provenance. It knows nothing of specs.
package store

import (
	"os"
	"path/filepath"
	"strings"
)

// The files of a results directory.
const (
	MetadataFile = "run.json"
	TrialsFile   = "trials.csv"
	SummaryFile  = "summary.csv"
	CurvesFile   = "curves.csv"
	TimingsFile  = "timings.csv"
)

var tableFiles = []string{TrialsFile, SummaryFile, CurvesFile, TimingsFile}

// GetResultsDirectory returns the directory of a run's tables.
func GetResultsDirectory(outputDirectory, name string) string {
	return filepath.Join(outputDirectory, "results", name)
}

// GetCacheDirectory returns the directory of the trial cache and of Slurm's logs.
func GetCacheDirectory(outputDirectory string) string {
	return GetResultsDirectory(outputDirectory, ".cache")
}

// GetFigureStem returns the path of a run's figure, without an extension.
func GetFigureStem(outputDirectory, name string) string {
	return filepath.Join(outputDirectory, "figures", name)
}

// IsResultsDirectory reports whether directory has a run.json or a trials.csv that w2lab wrote.
func IsResultsDirectory(directory string) bool {
	return isOwnFile(directory, MetadataFile) || isOwnFile(directory, TrialsFile)
}

// ListRuns returns the names of the runs under outputDirectory, and of the other visible directories in results/.
func ListRuns(outputDirectory string) (runs, others []string) {
	entries, _ := os.ReadDir(GetResultsDirectory(outputDirectory, "")) // an unreadable directory has no runs
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case isListedRun(GetResultsDirectory(outputDirectory, name)):
			runs = append(runs, name)
		case entry.IsDir():
			others = append(others, name)
		}
	}
	return runs, others
}

// isListedRun excludes a directory that only has copies of tables. One with a corrupted run.json is
// listed, so that its reader reports the corruption.
func isListedRun(directory string) bool {
	_, err := os.Stat(filepath.Join(directory, MetadataFile))
	return err == nil && IsResultsDirectory(directory)
}

// ResolveDirectory returns the absolute path of a directory, with the symbolic links of its existing
// ancestors resolved, so that ".." can be applied to it lexically.
func ResolveDirectory(directory string) string {
	absolute, err := filepath.Abs(directory)
	if err != nil {
		return directory
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	if parent := filepath.Dir(absolute); parent != absolute {
		return filepath.Join(ResolveDirectory(parent), filepath.Base(absolute))
	}
	return absolute
}

package store_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/store"
)

func newTables(version string) store.Tables {
	tables := store.Tables{}
	for _, name := range []string{store.TrialsFile, store.SummaryFile, store.CurvesFile, store.TimingsFile} {
		tables[name] = "sweep,d,estimator,realization,value\nmain,1,T,1," + version + "\n"
	}
	return tables
}

// writeVersion writes a run in which run.json, every table and the figure contain version.
func writeVersion(replacer files.Replacer, directory, version string) error {
	metadata := store.Metadata{Command: "w2lab run " + version, Spec: []byte("{}")}
	figure := files.File{Path: filepath.Join(directory, "figure.svg"), Content: []byte(version)}
	return store.WriteRun(replacer, directory, metadata, newTables(version), []files.File{figure})
}

// readVersion returns the version that a reader sees, and fails the test if the files have different ones.
func readVersion(t *testing.T, directory string) (string, error) {
	t.Helper()
	metadata, err := store.ReadMetadata(directory)
	if err != nil {
		return "", err
	}
	tables, err := store.ReadTables(directory, metadata)
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(metadata.Command, "w2lab run ")
	if figure, _ := os.ReadFile(filepath.Join(directory, "figure.svg")); !maps.Equal(tables, newTables(version)) || string(figure) != version {
		t.Errorf("run.json is of version %q, the figure of %q, and the tables are %q", version, figure, tables)
	}
	return version, nil
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestFaultAtEveryStepNeverExposesMixedResults(t *testing.T) {
	const fileCount = 6
	for _, previous := range []string{"none", "format 1", "format 2"} {
		for failingStep := 1; failingStep <= 2*fileCount+1; failingStep++ { // a write and a rename for each file, then no fault
			directory := t.TempDir()
			if previous != "none" {
				if err := writeVersion(files.Replacer{}, directory, "old"); err != nil {
					t.Fatal(err)
				}
			}
			if previous == "format 1" {
				writeFile(t, filepath.Join(directory, store.MetadataFile), `{"format": 1, "command": "w2lab run old", "spec": {}}`)
			}
			var mutex sync.Mutex
			stepCount := 0
			err := writeVersion(files.Replacer{BeforeStep: func(string, string) error {
				mutex.Lock()
				defer mutex.Unlock()
				_, _ = readVersion(t, directory) // the state that a kill before this step would leave
				stepCount++
				if stepCount == failingStep {
					return errors.New("injected fault")
				}
				return nil
			}}, directory, "new")
			version, _ := readVersion(t, directory)
			switch {
			case (err == nil) != (failingStep > 2*fileCount) || (err == nil) != (version == "new"):
				t.Errorf("%s, fault at step %d: error %v, version %q", previous, failingStep, err, version)
			case previous != "none" && failingStep <= fileCount+1 && version != "old":
				t.Errorf("%s, fault at step %d, before any rename: version %q, expected the old results", previous, failingStep, version)
			}
			if err := errors.Join(store.CheckOverwrite(&files.Guard{}, directory), writeVersion(files.Replacer{}, directory, "new")); err != nil {
				t.Errorf("%s, fault at step %d: the second run failed: %v", previous, failingStep, err)
			}
		}
	}
}

func TestInterleavedWritersLeaveConsistentResults(t *testing.T) {
	directory := t.TempDir()
	interrupt := sync.OnceValue(func() error { return writeVersion(files.Replacer{}, directory, "second") })
	err := writeVersion(files.Replacer{BeforeStep: func(operation, path string) error {
		if operation == "rename" && filepath.Base(path) == store.CurvesFile {
			return interrupt()
		}
		return nil
	}}, directory, "first")
	if version, readError := readVersion(t, directory); err != nil || version != "first" {
		t.Errorf("version %q, write error %v, read error %v", version, err, readError)
	}
}

func TestChecksumsIgnoreOnlyTheEncoding(t *testing.T) {
	for name, original := range newTables("1") {
		for content, isAccepted := range map[string]bool{
			"\ufeff" + strings.ReplaceAll(original, "\n", "\r\n"): true,
			strings.TrimSuffix(original, "\n"):                    true,
			original + "\n":                                       true,
			strings.Replace(original, "T", "S", 1):                false,
			original[:strings.Index(original, "\n")+1]:            false,
			"": false,
		} {
			directory := t.TempDir()
			if err := writeVersion(files.Replacer{}, directory, "1"); err != nil {
				t.Fatal(err)
			}
			writeFile(t, filepath.Join(directory, name), content)
			if _, err := readVersion(t, directory); (err == nil) != isAccepted || err != nil && !strings.Contains(err.Error(), name+" does not match its checksum") {
				t.Errorf("%s with content %q: error %v", name, content, err)
			}
			if err := store.CheckOverwrite(&files.Guard{}, directory); err != nil {
				t.Errorf("%s with content %q cannot be written again: %v", name, content, err)
			}
		}
	}
}

func TestSpecPathFollowsAMovedTree(t *testing.T) {
	root := store.ResolveDirectory(t.TempDir())
	metadata := store.Metadata{Spec: []byte("{}"), Origin: store.Origin{SpecPath: filepath.Join(root, "old", "specs", "z.toml")}}
	err := store.WriteRun(files.Replacer{}, store.GetResultsDirectory(filepath.Join(root, "old"), "z"), metadata, newTables("1"), nil)
	if err := errors.Join(err, os.Rename(filepath.Join(root, "old"), filepath.Join(root, "new"))); err != nil {
		t.Fatal(err)
	}
	actual, err := store.ReadMetadata(store.GetResultsDirectory(filepath.Join(root, "new"), "z"))
	if expected := filepath.Join(root, "new", "specs", "z.toml"); err != nil || actual.SpecPath != expected {
		t.Errorf("SpecPath is %q, expected %q; error %v", actual.SpecPath, expected, err)
	}
}

func TestFormat1OriginIsMigrated(t *testing.T) {
	directory := t.TempDir()
	writeFile(t, filepath.Join(directory, store.MetadataFile), `{"format": 1, "command": "w2lab run 'my specs/z.toml' --set 'title=a b' --quick", "spec": {}}`)
	expected := store.Origin{Argument: "my specs/z.toml", Set: []string{"title=a b"}, Quick: true}
	if metadata, err := store.ReadMetadata(directory); err != nil || !reflect.DeepEqual(metadata.Origin, expected) {
		t.Errorf("origin is %+v, expected %+v; error %v", metadata.Origin, expected, err)
	}
	writeFile(t, filepath.Join(directory, store.MetadataFile), fmt.Sprintf(`{"format": %d}`, store.Format+1))
	if _, err := store.ReadMetadata(directory); err == nil || !strings.Contains(err.Error(), "use a newer w2lab") {
		t.Errorf("a future format gave the error %v", err)
	}
}

func TestForeignDirectoriesAreProtectedAndNotListed(t *testing.T) {
	output := t.TempDir()
	if err := writeVersion(files.Replacer{}, store.GetResultsDirectory(output, "own"), "1"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"notes.txt", store.MetadataFile, store.TrialsFile} {
		directory := store.GetResultsDirectory(output, name)
		writeFile(t, filepath.Join(directory, name), `{"format": 1}`)
		if err := store.CheckOverwrite(&files.Guard{}, directory); err == nil || !strings.Contains(err.Error(), "--force") {
			t.Errorf("a foreign %s gave the error %v", name, err)
		}
		if err := store.CheckOverwrite(&files.Guard{Force: true}, directory); err != nil {
			t.Errorf("a foreign %s with Force: %v", name, err)
		}
	}
	if runs, others := store.ListRuns(output); !slices.Equal(runs, []string{"own"}) || len(others) != 3 {
		t.Errorf("runs are %q, other directories %q", runs, others)
	}
}

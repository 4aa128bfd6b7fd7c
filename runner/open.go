package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
)

// A StoredRun is a spec with its verified tables.
type StoredRun struct {
	Run
	Results   table.Results
	Directory string
	Metadata  store.Metadata
	Notes     []string // for the user: where the spec is not the one that they may expect
}

var errOtherSettings = errors.New("were made from other settings than the spec has now")

// OpenRun reads the tables that a request selects. A results directory is read with the spec in its
// run.json; the name of a run is read as by [OpenNamedRun].
func OpenRun(request Request) (*StoredRun, error) {
	if hasMetadata(request.Argument) {
		run, err := resolveRequest(request)
		if err != nil {
			return nil, err
		}
		return readResults(run, request.Argument)
	}
	found, err := findSource(request.Argument)
	if errors.Is(err, fs.ErrNotExist) && hasMetadata(store.GetResultsDirectory(request.OutputDirectory, request.Argument)) {
		return OpenNamedRun(request)
	}
	run, err := resolveRequest(request)
	if err != nil {
		if run = resolveLeniently(found, request); run == nil {
			return nil, err
		}
	}
	directory := store.GetResultsDirectory(request.OutputDirectory, run.Spec.Name)
	if !hasMetadata(directory) && (len(request.Changes.Set) > 0 || request.Name != "") {
		if stored := findReusableResults(run, request.OutputDirectory); stored != nil {
			return stored, nil
		}
		// The tables without the overrides may be those of an earlier version of a shipped spec.
		baseDirectory := store.GetResultsDirectory(request.OutputDirectory, found.getName())
		if stored, err := openSupersededRun(found, baseDirectory, request); err == nil {
			return stored, nil
		}
	}
	stored, err := readResults(run, directory)
	if errors.Is(err, errOtherSettings) {
		if superseded, err := openSupersededRun(found, directory, Request{}); !errors.Is(err, errOtherSettings) {
			return superseded, err
		}
	}
	return stored, err
}

// resolveLeniently resolves a spec as it was valid for one of its stored runs: its data or reference
// files may be absent, and for format 1 it may have keys without effect. It returns nil if that fails too.
func resolveLeniently(found source, request Request) *Run {
	if found.path == "" || validateName(request.Name) != nil {
		return nil
	}
	// The run that the request names is tried first.
	names, _ := store.ListRuns(request.OutputDirectory)
	names = slices.Insert(names, 0, cmp.Or(request.Name, found.getName()))
	for _, name := range names {
		recorded, err := loadStoredSpec(store.GetResultsDirectory(request.OutputDirectory, name), spec.Changes{})
		if err != nil || name != names[0] && !hasSameSource(recorded.Origin, found.getOrigin()) {
			continue
		}
		found.fallback, found.isLenient = recorded.Spec, recorded.storedFormat == 1
		if run, err := parseSource(found, request.Argument, request.Changes); err == nil {
			run.setName(request.Name)
			return run
		}
	}
	return nil
}

// findReusableResults returns the first stored run of the same spec that has the trials of run, or nil.
// There is one if the overrides of run differ from that run's only in keys that affect no trial.
func findReusableResults(run *Run, outputDirectory string) *StoredRun {
	names, _ := store.ListRuns(outputDirectory)
	for _, name := range names {
		directory := store.GetResultsDirectory(outputDirectory, name)
		if metadata, err := store.ReadMetadata(directory); err != nil || !hasSameSource(metadata.Origin, run.Origin) {
			continue
		}
		if stored, err := readResults(run, directory); err == nil {
			return stored
		}
	}
	return nil
}

// openSupersededRun opens results with the spec in their run.json, if they were made from an earlier
// version of the shipped spec found. The error wraps errOtherSettings if they were not. A file on
// disk with results of the current format does not qualify: `make` embeds the user's own edits.
func openSupersededRun(found source, directory string, request Request) (*StoredRun, error) {
	metadata, err := store.ReadMetadata(directory)
	if err != nil || !found.isShipped() || found.path != "" && metadata.Format == store.Format || !hasSameSource(metadata.Origin, found.getOrigin()) {
		return nil, errOtherSettings
	}
	request.Argument = directory
	stored, err := OpenRun(request)
	if err == nil {
		stored.addNote("the shipped spec has changed since w2lab %s made these tables, so the spec in %s is used", metadata.Version, store.MetadataFile)
	}
	return stored, err
}

// OpenNamedRun reads the run request.Argument under request.OutputDirectory, with the current text of
// the spec that it was made from and its recorded overrides. If that spec no longer exists, the copy
// in run.json is used, with a note.
func OpenNamedRun(request Request) (*StoredRun, error) {
	name := request.Argument
	directory := store.GetResultsDirectory(request.OutputDirectory, name)
	request.Argument = directory
	metadata, err := store.ReadMetadata(directory)
	if err != nil {
		return nil, err
	}
	found, err := findRecordedSource(metadata.Origin)
	if errors.Is(err, fs.ErrNotExist) {
		return openWithMissingSource(request, metadata)
	} else if err != nil {
		return nil, err
	}
	stored, err := openWithSource(found, request, metadata)
	if err == nil {
		return stored, nil
	}
	if superseded, err := openSupersededRun(found, directory, request); !errors.Is(err, errOtherSettings) {
		return superseded, err
	}
	if name == found.getName() && !metadata.HasOverrides() {
		return nil, err
	}
	// A variant or a renamed directory stays readable after its spec's settings change.
	if stored, err = OpenRun(request); err != nil {
		return nil, err
	}
	if current, err := parseSource(found, "", getChanges(metadata.Origin)); len(stored.Spec.Claims) > 0 && (err != nil || !haveEqualJSON(current.Spec.Claims, stored.Spec.Claims)) {
		stored.Spec.Claims = nil
		stored.addNote("the settings and claims of %s were edited after this run, so its claims are skipped", found.file)
	}
	return stored, nil
}

func getChanges(origin store.Origin) spec.Changes {
	return spec.Changes{Set: origin.Set, Quick: origin.Quick}
}

// openWithSource reads the results directory request.Argument with the spec found.
func openWithSource(found source, request Request, metadata store.Metadata) (*StoredRun, error) {
	recorded, err := resolveRequest(request)
	if err != nil {
		return nil, err
	}
	found.fallback, found.isLenient = recorded.Spec, recorded.storedFormat == 1
	run, err := parseSource(found, metadata.Argument, getChanges(recorded.Origin))
	if err != nil {
		return nil, err
	}
	run.Spec.Name, run.Spec.Command = recorded.Spec.Name, recorded.Spec.Command
	return readResults(run, request.Argument)
}

// openWithMissingSource handles a spec that is not at its recorded path. Format 1 did not record the
// working directory, so a file of that name and those settings is searched for near the results.
func openWithMissingSource(request Request, metadata store.Metadata) (*StoredRun, error) {
	subdirectories, _ := os.ReadDir(request.OutputDirectory) // an unreadable directory has no candidates
	directories := []string{request.OutputDirectory}
	for _, entry := range subdirectories {
		directories = append(directories, filepath.Join(request.OutputDirectory, entry.Name()))
	}
	var candidates []*StoredRun
	for _, directory := range directories {
		if found, err := findSource(filepath.Join(directory, metadata.Argument)); err == nil {
			if stored, err := openWithSource(found, request, metadata); err == nil {
				stored.addNote("its spec is taken to be %s", found.file)
				candidates = append(candidates, stored)
			}
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	stored, err := OpenRun(request)
	if err == nil {
		stored.addNote("its spec %s was not found, so the copy in %s is used; name the file to use its current claims and panels", shellquote.Join(metadata.Argument), store.MetadataFile)
	}
	return stored, err
}

func (s *StoredRun) addNote(format string, arguments ...any) {
	s.Notes = append(s.Notes, s.Directory+": "+fmt.Sprintf(format, arguments...))
}

func haveEqualJSON(first, second any) bool {
	firstJSON, firstError := json.Marshal(first)
	secondJSON, secondError := json.Marshal(second)
	return firstError == nil && secondError == nil && bytes.Equal(firstJSON, secondJSON)
}

// readResults reads the tables in directory, if they are complete and have the trials of run.
func readResults(run *Run, directory string) (_ *StoredRun, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w; to make the tables, run the command again: %s", err, run.Spec.Command)
		}
	}()
	stored := &StoredRun{Run: *run, Directory: directory}
	if stored.Metadata, err = store.ReadMetadata(directory); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", filepath.Join(directory, store.MetadataFile))
	} else if err != nil {
		return nil, err
	}
	recorded, err := spec.FromJSON(filepath.Join(directory, store.MetadataFile), run.Spec.Name, stored.Metadata.Spec, spec.Changes{})
	if err != nil {
		return nil, err
	}
	if !recorded.Plan.HasSameCells(run.Spec.Plan) {
		return nil, fmt.Errorf("the tables in %s %w", directory, errOtherSettings)
	}
	tables, err := store.ReadTables(directory, stored.Metadata)
	if err != nil {
		return nil, err
	}
	stored.noteModifiedDependencies()
	stored.Results, err = decodeTables(directory, tables, run.Spec.Plan, stored.Metadata.Format)
	return stored, err
}

// noteModifiedDependencies adds a note for each file of an outside estimator that exists and has changed.
func (s *StoredRun) noteModifiedDependencies() {
	for _, name := range slices.Sorted(maps.Keys(s.Metadata.InputChecksums)) {
		path := s.inputs.resolvePath(name)
		if !isRegularFile(path) {
			continue
		}
		if file, err := hashFile(name, path); err == nil && file.Checksum != s.Metadata.InputChecksums[name] {
			s.addNote("%s changed after this run; to update the tables: %s --allow-commands", name, s.Spec.Command)
		}
	}
}

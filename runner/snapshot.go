package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/store"
)

// A Snapshot is a directory with copies of this program, a run's spec and its input files, for
// batch jobs that later edits must not affect.
type Snapshot struct {
	Directory string
	Command   []string // runs the copy of the spec with the copy of the program

	run *Run
}

// PlanSnapshot returns a new snapshot under outputDirectory, without writing it.
func PlanSnapshot(run *Run, outputDirectory string) *Snapshot {
	outputDirectory = store.ResolveDirectory(outputDirectory)
	name := fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405"), os.Getpid())
	s := &Snapshot{Directory: filepath.Join(store.GetCacheDirectory(outputDirectory), "slurm", name), run: run}
	s.Command = []string{s.getProgramPath(), "run", s.getSpecDirectory(), "--out", outputDirectory}
	return s
}

func (s *Snapshot) getProgramPath() string { return filepath.Join(s.Directory, "w2lab") }

func (s *Snapshot) getSpecDirectory() string {
	return filepath.Join(s.Directory, "spec", s.run.Spec.Name)
}

// WriteFiles writes the snapshot.
func (s *Snapshot) WriteFiles() error {
	if _, err := s.run.hashDependencies(); err != nil {
		return err
	}
	resolved, err := json.Marshal(s.run.Spec)
	if err != nil {
		return err
	}
	metadataFile, err := store.EncodeMetadata(s.getSpecDirectory(), store.Metadata{Command: s.run.Spec.Command, Origin: s.run.Origin, Spec: resolved})
	if err != nil {
		return err
	}
	if err := (files.Replacer{}).Replace([]files.File{metadataFile}); err != nil {
		return err
	}
	if err := s.copyInputs(); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return files.CopyFile(s.getProgramPath(), executable)
}

// copyInputs copies the input files to the mirror of their absolute paths. A command also finds the
// other entries of the spec's directory, and those beside its own files, as links to the originals.
func (s *Snapshot) copyInputs() error {
	root, inputs := filepath.Join(s.getSpecDirectory(), snapshotInputsName), s.run.inputs
	isCopied := map[string]bool{}
	linkedDirectories := []string{inputs.directory}
	for _, name := range s.run.listInputFiles() {
		original := inputs.getOriginalPath(name)
		if isCopied[original] || s.isInstalledProgram(name) {
			continue
		}
		isCopied[original] = true
		if err := files.CopyFile(getMirrorPath(root, original), inputs.resolvePath(name)); err != nil {
			return err
		}
		linkedDirectories = append(linkedDirectories, filepath.Dir(original))
		for parent := filepath.Dir(original); parent != inputs.directory && isWithin(inputs.directory, parent); parent = filepath.Dir(parent) {
			linkedDirectories = append(linkedDirectories, parent)
		}
	}
	if len(s.run.getUsedCommands()) == 0 {
		return nil
	}
	slices.Sort(linkedDirectories)
	for _, directory := range slices.Backward(slices.Compact(linkedDirectories)) { // children before their parents
		if err := s.linkEntries(getMirrorPath(root, directory), directory); err != nil {
			return files.WrapWriteError(root, err)
		}
	}
	return nil
}

// isInstalledProgram reports whether name is a command's program that may not work as a copy, such as
// the interpreter of a virtual environment: a binary that is a link or is outside the spec's directory.
func (s *Snapshot) isInstalledProgram(name string) bool {
	path := s.run.inputs.getOriginalPath(name)
	isProgram := slices.ContainsFunc(s.run.Spec.Commands, func(command experiments.Command) bool { return command.Command[0] == name })
	if !isProgram || bytes.HasPrefix(files.ReadPrefix(path), []byte("#!")) {
		return false
	}
	info, err := os.Lstat(path)
	return err != nil || !info.Mode().IsRegular() || !isWithin(s.run.inputs.directory, path)
}

// linkEntries links each entry of directory that mirror lacks, except an ancestor of the snapshot, which would form a cycle.
func (s *Snapshot) linkEntries(mirror, directory string) error {
	if err := os.MkdirAll(mirror, 0o777); err != nil {
		return err
	}
	entries, _ := os.ReadDir(directory) // a directory that cannot be listed gets no links
	for _, entry := range entries {
		target := filepath.Join(directory, entry.Name())
		if isWithin(target, s.Directory) {
			continue
		}
		if err := os.Symlink(target, filepath.Join(mirror, entry.Name())); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// isWithin reports whether the absolute path is directory or one of its descendants.
func isWithin(directory, path string) bool {
	relative, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relative)
}

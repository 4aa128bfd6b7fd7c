package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/worker"
)

// argumentSeparators delimit a file name within an argument, as in --weights=w.npy or a script for sh -c.
const argumentSeparators = " \t\n=,;&|<>()'\""

// A CommandError reports an outside estimator that is not allowed to start, or cannot.
type CommandError struct{ error }

func (e *CommandError) Unwrap() error { return e.error }

// A dependency is a file that the results of an outside estimator depend on.
type dependency struct {
	Name     string // as the spec gives it
	Checksum string
	path     string
	info     fs.FileInfo // when it was hashed
}

// getUsedCommands returns the outside estimators that some sweep lists.
func (r *Run) getUsedCommands() []experiments.Command {
	isUsed := map[string]bool{}
	for index := range r.Spec.Plan.Cells {
		if command := r.Spec.Plan.Cells[index].Command; command != nil {
			isUsed[command.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Spec.Commands), func(command experiments.Command) bool { return !isUsed[command.Name] })
}

// CheckCommandsAllowed returns an error that shows the spec's commands, if it has any and isAllowed is false.
func (r *Run) CheckCommandsAllowed(isAllowed bool) error {
	commands := r.getUsedCommands()
	if isAllowed || len(commands) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, command := range commands {
		line := shellquote.Join(command.Command...)
		if strings.ContainsFunc(line, func(r rune) bool { return !strconv.IsPrint(r) }) {
			line = fmt.Sprintf("%q", command.Command) // control characters could hide a part of it
		}
		fmt.Fprintf(&lines, "\n  %s: %s", command.Name, line)
	}
	return &CommandError{fmt.Errorf("%s runs commands with your permissions, in %s; if you trust them, add --allow-commands:%s", r.Spec.Name, r.inputs.directory, &lines)}
}

// listDependencies returns the names of the files that a command's arguments name, and of those that its inputs list.
func (r *Run) listDependencies(command experiments.Command) (names []string, err error) {
	for index, argument := range command.Command {
		if index == 0 && filepath.Base(argument) == argument {
			continue // it is found on PATH
		}
		words := strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune(argumentSeparators, r) })
		for _, name := range append(words, argument) {
			if isRegularFile(r.inputs.resolvePath(name)) {
				names = append(names, name)
			}
		}
	}
	for _, input := range command.Inputs {
		listed, err := listFiles(r.inputs.resolvePath(input))
		if err != nil {
			return nil, &CommandError{fmt.Errorf("cannot read the input %q of the estimator %q: %w; inputs are relative to the spec's directory", input, command.Name, err)}
		}
		for _, relative := range listed {
			names = append(names, filepath.Join(input, relative))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// listFiles returns the regular files under root, relative to it, or "." if root is one. It skips
// hidden entries and Python's bytecode, which a run itself may change.
func listFiles(root string) (names []string, err error) {
	if isRegularFile(root) {
		return []string{"."}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return errors.Unwrap(err) // its path is relative to root
		}
		isSkipped := name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__")
		if isSkipped && entry.IsDir() {
			return fs.SkipDir
		}
		if !isSkipped && isRegularFile(filepath.Join(root, name)) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// hashDependencies returns the dependencies of each outside estimator that is used, by its name.
func (r *Run) hashDependencies() (map[string][]dependency, error) {
	dependencies := map[string][]dependency{}
	for _, command := range r.getUsedCommands() {
		names, err := r.listDependencies(command)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			hashed, err := hashFile(name, r.inputs.resolvePath(name))
			if err != nil {
				return nil, fmt.Errorf("cannot read an input of the estimator %q: %w", command.Name, err)
			}
			dependencies[command.Name] = append(dependencies[command.Name], hashed)
		}
	}
	return dependencies, nil
}

func hashFile(name, path string) (dependency, error) {
	file, err := os.Open(path)
	if err != nil {
		return dependency{}, err
	}
	defer file.Close() //nolint:errcheck // read-only
	info, err := file.Stat()
	if err != nil {
		return dependency{}, err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return dependency{Name: filepath.ToSlash(name), Checksum: fmt.Sprintf("sha256:%x", hash.Sum(nil)), path: path, info: info}, err
}

// collectChecksums returns the checksum of each dependency, by its name.
func collectChecksums(dependencies map[string][]dependency) map[string]string {
	checksums := map[string]string{}
	for _, files := range dependencies {
		for _, file := range files {
			checksums[file.Name] = file.Checksum
		}
	}
	return checksums
}

// checkUnmodified returns an error if a file changed after it was hashed, since a result of the new
// content would be cached under the key of the old.
func checkUnmodified(dependencies []dependency) error {
	for _, file := range dependencies {
		if info, err := os.Stat(file.path); err != nil || info.Size() != file.info.Size() || !info.ModTime().Equal(file.info.ModTime()) {
			return fmt.Errorf("%s changed during the run; run the command again, and do not let the estimator write to a file that it names", file.Name)
		}
	}
	return nil
}

// newPools returns a pool for each outside estimator. It starts no process.
func (w *Work) newPools() (map[string]*worker.Pool, error) {
	if err := w.run.CheckCommandsAllowed(w.AllowCommands); err != nil {
		return nil, err
	}
	inputs := w.run.inputs
	pools := map[string]*worker.Pool{}
	for _, command := range w.run.getUsedCommands() {
		arguments := slices.Clone(command.Command)
		for index := range arguments {
			for _, file := range w.dependencies[command.Name] {
				if filepath.IsAbs(file.Name) && inputs.snapshotRoot != "" && !strings.Contains(arguments[index], file.path) {
					arguments[index] = strings.ReplaceAll(arguments[index], file.Name, file.path)
				}
			}
		}
		if filepath.Base(arguments[0]) != arguments[0] {
			arguments[0] = inputs.resolvePath(arguments[0])
		}
		if _, err := exec.LookPath(arguments[0]); err != nil {
			return nil, &CommandError{fmt.Errorf("cannot start the estimator %q: %w; command is a list of the program and its arguments, and no shell reads it", command.Name, err)}
		}
		pools[command.Name] = worker.NewPool(worker.Command{Arguments: arguments, Directory: inputs.resolvePath("."), Timeout: command.Timeout.Duration})
	}
	return pools, nil
}

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/w2lab/w2lab/internal/machine"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/runner"
)

const specHelp = `SPEC is a TOML file, a results directory, the name of a stored run, or a name such as
figure6: configs/figure6.toml if that exists here, else the built-in copy.`

const (
	maxJobs = 4096
	// memoryPercent is the share of the granted memory that the Go heap may use. The rest is for the
	// runtime, the page cache and outside estimators.
	memoryPercent = 80
)

// specFlags are the flags of the subcommands that take specs.
type specFlags struct {
	changes         spec.Changes
	name            string
	outputDirectory string
	jobs            int
	force           bool
	allowCommands   bool
}

func (f *specFlags) addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.outputDirectory, "out", ".", "the `DIR` that holds results/ and figures/")
}

func (f *specFlags) addOverrideFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.changes.Set, "set", nil, "override a `key=value` of the spec, as in 'sweep.main.n=[100,1000]'; the run gets its own name")
	cmd.Flags().BoolVar(&f.changes.Quick, "quick", false, "reduce sizes and realizations to a few seconds' work; the run gets its own name")
}

func (f *specFlags) addWriteFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "name", "", "the `NAME` of the run in results/ and figures/, in place of the spec's")
	f.addForceFlag(cmd)
}

func (f *specFlags) addForceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.force, "force", false, "replace read-only files, another spec's results, and files that w2lab did not write")
}

func (f *specFlags) addAllowCommandsFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.allowCommands, "allow-commands", false, "run the commands of the spec's outside estimators, with your permissions")
}

func (f *specFlags) addJobsFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.jobs, "jobs", machine.GetCoreCount(), "use `N` cores")
}

func (f *specFlags) newRequest(argument string) runner.Request {
	return runner.Request{Argument: argument, OutputDirectory: f.outputDirectory, Changes: f.changes, Name: f.name}
}

// applyResourceLimits confines the process to its cores and memory, and returns them as options.
func (f *specFlags) applyResourceLimits() (runner.Options, error) {
	if f.jobs < 1 || f.jobs > maxJobs {
		return runner.Options{}, wrapInputError(fmt.Errorf("--jobs must be between 1 and %d, got %d", maxJobs, f.jobs))
	}
	memoryLimit := machine.GetMemoryLimit() / 100 * memoryPercent
	runtime.GOMAXPROCS(f.jobs)
	debug.SetMemoryLimit(memoryLimit)
	return runner.Options{OutputDirectory: f.outputDirectory, Force: f.force, AllowCommands: f.allowCommands, CoreCount: f.jobs, MemoryLimit: memoryLimit}, nil
}

// openRun returns the stored run that argument selects.
func (f *specFlags) openRun(cmd *cobra.Command, argument string) (*runner.StoredRun, error) {
	runs, err := f.openRuns(cmd, []string{argument})
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// openRuns returns the stored runs that arguments select or, if there are none, all runs under the
// output directory. It prints their notes to standard error.
func (f *specFlags) openRuns(cmd *cobra.Command, arguments []string) ([]*runner.StoredRun, error) {
	open := runner.OpenRun
	if len(arguments) == 0 {
		open = runner.OpenNamedRun
		var skipped []string
		arguments, skipped = store.ListRuns(f.outputDirectory)
		for _, name := range skipped {
			fmt.Fprintf(cmd.ErrOrStderr(), "w2lab: note: %s is skipped: it has no %s of w2lab\n", store.GetResultsDirectory(f.outputDirectory, name), store.MetadataFile)
		}
	}
	if len(arguments) == 0 {
		return nil, wrapInputError(fmt.Errorf("%s holds no results; make some with: w2lab run figure6", store.GetResultsDirectory(f.outputDirectory, "")))
	}
	runs, errs := make([]*runner.StoredRun, len(arguments)), make([]error, len(arguments))
	var group errgroup.Group
	group.SetLimit(machine.GetCoreCount())
	for index, argument := range arguments {
		group.Go(func() error {
			runs[index], errs[index] = open(f.newRequest(argument))
			return nil // the error of the first argument is reported, whichever occurs first
		})
	}
	if err := cmp.Or(group.Wait(), cmp.Or(errs...)); err != nil {
		return nil, wrapInputError(err)
	}
	for _, run := range runs {
		for _, note := range run.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "w2lab: note:", note)
		}
	}
	return runs, nil
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

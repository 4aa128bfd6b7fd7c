package main

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/estimation"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/machine"
	"github.com/w2lab/w2lab/internal/pointfile"
	"github.com/w2lab/w2lab/internal/progress"
	"github.com/w2lab/w2lab/pkg/ot"
)

func init() { registerSubcommand(newEstimateCommand) }

const estimateHelp = `Estimate the squared Wasserstein distance W₂² between two samples, with a 95% interval.
With three or more files, or one file and --by, compare every pair at one λ.

A file is CSV, TSV, whitespace-separated text or .npy, with a row for each point.
One file may be - for standard input.

Estimators:
  calibrated  W₂² between the two laws: exact transport less its sampling bias, with a 95% interval
  T           the entropic cost: the least ∫|x−y|² dγ + 2λ·KL(γ | μ⊗ν) over all couplings γ
  S           the Sinkhorn divergence: T(μ,ν) − ½T(μ,μ) − ½T(ν,ν)
  R           the Richardson extrapolation of S: 2·S at λ, less S at √2·λ
  plugin      exact transport between the two samples: T at λ = 0`

// estimateGCPercent keeps the heap near the live data: a few large arrays of numbers, which cost nothing to trace.
const estimateGCPercent = 40

type estimateFlags struct {
	reading                                    pointfile.Options
	delimiters, decimals, headers, skippedRows []string
	estimators                                 []string
	lambda, grid, saveDirectory                string
	tolerance                                  float64
	permutationCount, jobCount                 int
	standardize, json, force                   bool
}

func newEstimateCommand() *cobra.Command {
	var f estimateFlags
	cmd := &cobra.Command{
		Use:   "estimate X Y [FILE...] | TABLE --by COLUMN",
		Short: "Estimate W₂² between files of points, or between the groups of a table",
		Long:  estimateHelp,
		Example: "  w2lab estimate a.csv b.csv\n  w2lab estimate a.csv b.csv --columns x,y --permutations 999\n" +
			"  w2lab estimate table.csv --by species --standardize --save out",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := f.runEstimate(cmd, paths)
			if errors.Is(err, ot.ErrInput) {
				return wrapInputError(err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&f.estimators, "estimator", nil, "which to compute, from `calibrated,T,S,R,plugin` (default calibrated,S,R)")
	flags.StringVar(&f.lambda, "lambda", "auto", "half the entropy's weight `L`, in squared units of the data")
	flags.Float64Var(&f.tolerance, "tol", ot.DefaultTolerance, "the largest marginal L1 error `E` at which to stop")
	flags.IntVar(&f.permutationCount, "permutations", 0, "test whether the two laws differ, with `N` permutations, such as 999")
	flags.StringVar(&f.reading.GroupColumn, "by", "", "split one table into groups by this `COLUMN`, and compare every pair")
	flags.StringSliceVar(&f.reading.Columns, "columns", nil, "the coordinates: a `LIST` of names, numbers from 1 or ranges such as 2-11 (default all but labels and an index)")
	flags.StringSliceVar(&f.reading.Exclude, "exclude", nil, "leave out this `LIST` of columns")
	flags.StringSliceVar(&f.reading.Weights, "weights", nil, "the `COLUMN` of weights, with each row one draw; A,B for one in each file")
	flags.StringSliceVar(&f.reading.Counts, "counts", nil, "the `COLUMN` that says how often each row was drawn; A,B for one in each file")
	flags.BoolVar(&f.standardize, "standardize", false, "divide each column by its standard deviation over all rows")
	flags.BoolVar(&f.reading.DropMissing, "drop-missing", false, "drop the rows with a missing value, and report their count")
	flags.StringVar(&f.grid, "grid", "", "read arrays of cell masses on the unit `torus|box`, with nodes at k/m")
	flags.StringArrayVar(&f.delimiters, "delimiter", nil, "the cell separator: a `CHARACTER`, or comma, semicolon, tab, bar, space or none; repeat for each file")
	flags.StringArrayVar(&f.decimals, "decimal", nil, "the decimal mark, `point|comma`; the other may then group thousands; repeat for each file")
	flags.StringSliceVar(&f.headers, "header", nil, "whether the first row names the columns: `auto|yes|no`; A,B for one in each file")
	flags.StringSliceVar(&f.skippedRows, "skip-rows", nil, "skip `TOP[:BOTTOM]` lines at the start and rows at the end; A,B for one in each file")
	flags.BoolVar(&f.json, "json", false, "print the results as JSON")
	flags.StringVar(&f.saveDirectory, "save", "", "write the potentials, map, exact plan and a plot against λ to `DIR`; for groups, a heat map and a tidy CSV")
	flags.BoolVar(&f.force, "force", false, "let --save replace files that are read-only or that w2lab did not write")
	flags.IntVarP(&f.jobCount, "jobs", "j", machine.GetCoreCount(), "use `N` threads")
	return cmd
}

func (f *estimateFlags) runEstimate(cmd *cobra.Command, paths []string) error {
	debug.SetGCPercent(estimateGCPercent)
	options, err := f.parseOptions(cmd, paths)
	if err != nil {
		return wrapInputError(err)
	}
	if f.saveDirectory != "" {
		guard := files.Guard{Force: f.force}
		guard.AddInputs(paths...)
		if slices.Contains(paths, "-") {
			guard.AddInputStream(cmd.InOrStdin())
		}
		if err := estimation.CheckOutputs(&guard, f.saveDirectory, options.IsMatrix); err != nil {
			return err
		}
	}
	samples, err := pointfile.ReadSamples(paths, f.reading)
	if err != nil {
		return wrapInputError(err)
	}
	bar := progress.New(cmd.ErrOrStderr(), "estimate")
	analysis, err := estimation.Run(cmd.Context(), samples, options, bar.SetFraction)
	bar.Close()
	if err != nil {
		return err
	}
	// The results are printed first, since --save takes longer and may fail.
	switch {
	case f.json && options.IsMatrix:
		err = printJSON(cmd.OutOrStdout(), analysis.Pairs)
	case f.json:
		err = printJSON(cmd.OutOrStdout(), analysis.Pairs[0])
	default:
		analysis.WriteText(cmd.OutOrStdout())
	}
	if err != nil || f.saveDirectory == "" {
		return err
	}
	bar = progress.New(cmd.ErrOrStderr(), "save")
	savedPaths, err := analysis.Save(cmd.Context(), f.saveDirectory, bar.SetFraction)
	bar.Close()
	if !f.json {
		for _, path := range savedPaths {
			fmt.Fprintln(cmd.OutOrStdout(), "Wrote", path)
		}
	}
	return err
}

// parseOptions validates the flags, completes f.reading and returns what to compute.
func (f *estimateFlags) parseOptions(cmd *cobra.Command, paths []string) (options estimation.Options, err error) {
	grid := strings.ToLower(f.grid)
	f.reading.IsGrid, f.reading.Stdin = grid != "", cmd.InOrStdin()
	options = estimation.Options{
		Settings: ot.Settings{Tolerance: f.tolerance, Threads: f.jobCount}, PermutationCount: f.permutationCount,
		IsPeriodic: grid == "torus", Standardize: f.standardize, ComputeParts: f.json, IsSaved: f.saveDirectory != "", IsMatrix: len(paths) != 2,
	}
	if !cmd.Flags().Changed("tol") {
		options.Settings.Tolerance = 0 // the permutation test has a default of its own
	}
	for _, name := range f.estimators {
		estimator, err := ot.ParseEstimator(name)
		if err != nil {
			return options, err
		}
		if !slices.Contains(options.Estimators, estimator) {
			options.Estimators = append(options.Estimators, estimator)
		}
	}
	if !strings.EqualFold(f.lambda, "auto") {
		lambda, err := strconv.ParseFloat(f.lambda, 64)
		if err != nil || !(lambda > 0) || math.IsInf(lambda, 1) {
			return options, fmt.Errorf("--lambda is %q; expected a positive number or auto (--estimator plugin has no entropy)", f.lambda)
		}
		options.Settings.Lambda = lambda
	}
	if err := f.validateFlags(cmd, paths, grid); err != nil {
		return options, err
	}
	f.reading.Formats, err = pointfile.NewFormats(len(paths), f.delimiters, f.decimals, f.headers, f.skippedRows)
	return options, err
}

func (f *estimateFlags) validateFlags(cmd *cobra.Command, paths []string, grid string) error {
	flags := cmd.Flags()
	for _, name := range []string{"columns", "exclude", "weights", "counts", "by", "standardize", "drop-missing", "permutations"} {
		if grid != "" && flags.Changed(name) {
			return fmt.Errorf("--%s applies to samples, and with --grid every cell is a mass; leave it out", name)
		}
	}
	stdinIndex := slices.Index(paths, "-")
	switch {
	case flags.Changed("estimator") && len(f.estimators) == 0:
		return errors.New("--estimator is empty; choose from calibrated, T, S, R, plugin")
	case !(f.tolerance > 0):
		return fmt.Errorf("--tol must be positive, such as 1e-5, got %g", f.tolerance)
	case f.jobCount < 1:
		return fmt.Errorf("--jobs must be at least 1, got %d", f.jobCount)
	case flags.Changed("permutations") && (f.permutationCount < 1 || f.permutationCount > ot.MaxPermutations):
		return fmt.Errorf("--permutations must be from 1 to %d, got %d", ot.MaxPermutations, f.permutationCount)
	case !slices.Contains([]string{"", "torus", "box"}, grid):
		return fmt.Errorf("--grid is %q; expected torus or box", f.grid)
	case f.reading.GroupColumn == "" && len(paths) == 1:
		return errors.New("got one file; pass a second one, or --by COLUMN to compare the groups of its rows")
	case f.reading.GroupColumn != "" && len(paths) > 1:
		return fmt.Errorf("--by splits one table, got %d files; leave it out to compare the files", len(paths))
	case len(paths) > pointfile.MaxGroups:
		return fmt.Errorf("got %d files, expected at most %d", len(paths), pointfile.MaxGroups)
	case stdinIndex >= 0 && slices.Contains(paths[stdinIndex+1:], "-"):
		return errors.New("only one file can be standard input")
	}
	return nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/progress"
	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/runner"
)

func init() { registerSubcommand(newRunCommand) }

type runFlags struct {
	specFlags
	dryRun bool
	shard  string
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run SPEC",
		Short: "Compute a spec, and write its tables and its figure",
		Long: "Compute a spec, and write results/NAME/ and figures/NAME.{png,svg,pdf}.\n" +
			"Finished trials are cached, so a second run computes only what is missing.\n\n" + specHelp,
		Example: "  w2lab run figure6 --quick\n  w2lab run figure6 --set measures.dimension=20 --name d20",
		Args:    cobra.ExactArgs(1),
		RunE:    f.runSpec,
	}
	f.addOutputFlag(cmd)
	f.addOverrideFlags(cmd)
	f.addWriteFlags(cmd)
	f.addJobsFlag(cmd)
	f.addAllowCommandsFlag(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "list the trials, how many are cached, and the memory needed")
	cmd.Flags().StringVar(&f.shard, "shard", "", "compute only shard `I/N` into the cache, with I from 1")
	return cmd
}

func (f *runFlags) runSpec(cmd *cobra.Command, args []string) error {
	start, stdout := time.Now(), cmd.OutOrStdout()
	options, err := f.applyResourceLimits()
	if err != nil {
		return err
	}
	run, err := runner.LoadRun(f.newRequest(args[0]))
	if err != nil {
		return wrapInputError(err)
	}
	work, err := runner.PlanWork(run, options)
	if err != nil {
		return wrapInputError(err)
	}
	if cmd.Flags().Changed("shard") {
		shardIndex, shardCount, err := parseShard(f.shard)
		if err != nil {
			return err
		}
		work.SelectShard(shardIndex, shardCount)
	}
	if !f.dryRun {
		if err := cmp.Or(run.CheckCommandsAllowed(f.allowCommands), run.CheckOverwrite(f.outputDirectory, f.force)); err != nil {
			return err
		}
	}
	work.LoadCache()
	if f.dryRun {
		printPlan(stdout, run.Spec, work)
		return nil
	}
	initial := work.GetStatus()
	if err := computeWithProgress(cmd, run.Spec.Name, work); err != nil {
		return err
	}
	summary := fmt.Sprintf("%s: computed %d trials and took %d from the cache, in %.1f s.",
		run.Spec.Name, initial.TrialCount-initial.DoneCount, initial.DoneCount, time.Since(start).Seconds())
	if f.shard != "" {
		fmt.Fprintf(stdout, "%s That is shard %s; the same command without --shard writes the tables.\n", summary, f.shard)
		return nil
	}
	return writeResults(stdout, run.Spec, work, summary)
}

func parseShard(text string) (shardIndex, shardCount int, err error) {
	indexText, countText, _ := strings.Cut(text, "/")
	shardIndex, _ = strconv.Atoi(indexText) // 0 if it is not a number
	shardCount, _ = strconv.Atoi(countText)
	if shardIndex < 1 || shardIndex > shardCount {
		return 0, 0, wrapInputError(fmt.Errorf("--shard must be I/N with I from 1 to N, as in 2/8, got %q", text))
	}
	return shardIndex, shardCount, nil
}

func computeWithProgress(cmd *cobra.Command, name string, work *runner.Work) error {
	bar := progress.New(cmd.ErrOrStderr(), name)
	defer bar.Close()
	work.Progress = bar.SetStatus
	err := work.ComputeTrials(cmd.Context())
	if errors.Is(err, context.Canceled) {
		status := work.GetStatus()
		return fmt.Errorf("stopped with %d of %d trials done and kept; run the same command again to resume", status.DoneCount, status.TrialCount)
	}
	return err
}

func writeResults(w io.Writer, s *spec.Spec, work *runner.Work, summary string) error {
	results, directory := work.BuildTables(), store.GetResultsDirectory(work.OutputDirectory, s.Name)
	difference, err := work.WriteResults(results)
	if err != nil {
		return err
	}
	for _, grid := range append(report.BuildFrontierGrids(s, results), report.BuildDigest(s, results.Summary)) {
		grid.Print(w)
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, summary)
	if difference.RowCount > 0 && difference.IsIdentical {
		fmt.Fprintf(w, "All %d rows that the earlier table shares with this one are identical.\n", difference.RowCount)
	} else if difference.RowCount > 0 {
		fmt.Fprintf(w, "In the %d rows that the earlier table shares with this one, estimates differ by at most %.2g.\n", difference.RowCount, difference.MaxEstimateChange)
	}
	fmt.Fprintf(w, "Wrote %s and %s.png (also .svg, .pdf).\n", directory, store.GetFigureStem(work.OutputDirectory, s.Name))
	return nil
}

func printPlan(w io.Writer, s *spec.Spec, work *runner.Work) {
	const maxListedCells = 200
	const maxSeconds = 1e9 // within the range of time.Duration
	cells := s.Plan.Cells
	for _, cell := range cells[:min(len(cells), maxListedCells)] {
		fmt.Fprintf(w, "%d × %s\n", cell.Realizations, s.Plan.Describe(cell))
	}
	if len(cells) > maxListedCells {
		fmt.Fprintf(w, "… and %d more settings\n", len(cells)-maxListedCells)
	}
	status := work.GetStatus()
	duration := time.Duration(min(status.RemainingSeconds/float64(work.CoreCount), maxSeconds)+1) * time.Second
	fmt.Fprintf(w, "%s: %d trials, %d of them cached. The rest take very roughly %v on %d cores.\n", s.Name, status.TrialCount, status.DoneCount, duration, work.CoreCount)
	if len(s.Commands) > 0 {
		fmt.Fprintln(w, "The time and the memory of outside estimators are not known.")
	}
	memory := work.EstimateMemory()
	fmt.Fprintf(w, "Memory: up to %s in all, and %s for the largest trial left, of %s that the run may use.\n",
		humanize.IBytes(uint64(memory.Peak)), humanize.IBytes(uint64(memory.LargestTrial)), humanize.IBytes(uint64(work.MemoryLimit)))
}

package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/progress"
	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/runner"
)

func init() { registerSubcommand(newCheckCommand) }

type checkFlags struct {
	specFlags
	json      bool
	verbose   bool
	recompute string
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [SPEC...]",
		Short: "Decide the claims of specs from their tables",
		Long: "Decide the claims of specs from their stored tables. With no SPEC it covers every run\n" +
			"under results/. The exit status is 1 if a claim fails that its spec does not expect to.\n\n" + specHelp,
		Example: "  w2lab check\n  w2lab check rates --verbose\n  w2lab check figure6 --recompute 5%",
		RunE:    f.checkClaims,
	}
	f.addOutputFlag(cmd)
	f.addJobsFlag(cmd)
	f.addAllowCommandsFlag(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the verdicts as JSON")
	cmd.Flags().BoolVar(&f.verbose, "verbose", false, "print every verdict with its numbers, reason and note")
	cmd.Flags().StringVar(&f.recompute, "recompute", "", "also recompute a random `SHARE` of the trials, such as 5%, and compare")
	return cmd
}

func (f *checkFlags) checkClaims(cmd *cobra.Command, args []string) error {
	runs, err := f.openRuns(cmd, args)
	if err != nil {
		return err
	}
	text, messages := cmd.OutOrStdout(), cmd.OutOrStdout()
	if f.json {
		text, messages = io.Discard, cmd.ErrOrStderr()
	}
	var failures []error
	if cmd.Flags().Changed("recompute") {
		if failures, err = f.recomputeRuns(cmd, messages, runs); err != nil {
			return err
		}
	}
	all := []claim.Verdict{}
	for _, run := range runs {
		verdicts, err := claim.Check(run.Spec, run.Results)
		if err != nil {
			return wrapInputError(err)
		}
		all = append(all, verdicts...)
	}
	if f.verbose {
		report.PrintDetails(text, all)
	} else {
		report.PrintSummary(text, all)
	}
	for _, v := range all {
		if v.IsUnexpectedFailure() {
			failures = append(failures, fmt.Errorf("%s: %s fails for %s: %s, but %s", v.Spec, v.Name, v.Series, v.Claimed, v.Found))
		}
	}
	if f.json {
		failures = append(failures, printJSON(cmd.OutOrStdout(), all))
	}
	return errors.Join(failures...)
}

func parseShare(text string) (fraction float64, err error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, _ := strconv.ParseFloat(strings.TrimSpace(number), 64) // 0 if it is not a number
	if !isPercent || !(percent > 0 && percent <= 100) {
		return 0, wrapInputError(fmt.Errorf("--recompute must be a percentage above 0 with its percent sign, such as 5%% or 100%%, got %q", text))
	}
	return percent / 100, nil
}

// recomputeRuns returns a failure for each run whose stored numbers are not confirmed.
func (f *checkFlags) recomputeRuns(cmd *cobra.Command, w io.Writer, runs []*runner.StoredRun) (failures []error, err error) {
	const maxListedMismatches = 20
	fraction, err := parseShare(f.recompute)
	if err != nil {
		return nil, err
	}
	options, err := f.applyResourceLimits()
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if err := run.CheckCommandsAllowed(f.allowCommands); err != nil {
			return nil, err
		}
	}
	for _, run := range runs {
		bar := progress.New(cmd.ErrOrStderr(), run.Spec.Name)
		options.Progress = bar.SetStatus
		trialCount, mismatches, err := run.RecomputeTrials(cmd.Context(), fraction, options)
		bar.Close()
		switch {
		case cmd.Context().Err() != nil:
			return nil, cmd.Context().Err()
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", run.Spec.Name, err))
		case len(mismatches) > 0:
			listed := strings.Join(mismatches[:min(len(mismatches), maxListedMismatches)], "\n  ")
			failures = append(failures, fmt.Errorf("%s: %d stored numbers disagree:\n  %s", run.Spec.Name, len(mismatches), listed))
		default:
			fmt.Fprintf(w, "%s: %d trials computed afresh agree with the table, and the summary follows from it.\n", run.Spec.Name, trialCount)
		}
	}
	return failures, nil
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/slurm"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/runner"
)

func init() { registerSubcommand(newSubmitCommand) }

type submitFlags struct {
	specFlags
	shardCount int
	dryRun     bool
}

func newSubmitCommand() *cobra.Command {
	var f submitFlags
	cmd := &cobra.Command{
		Use:   "submit SPEC --shards N [-- sbatch options]",
		Short: "Send a spec to Slurm, as an array of shards and a job that gathers them",
		Long: "Send a spec to Slurm, as an array of shards and a job that gathers them.\n" +
			"The nodes must share the output directory. Options after -- go to sbatch.\n\n" + specHelp,
		Example: "  w2lab submit sweep.toml --shards 50 -- --cpus-per-task=8 --time=4:00:00",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.submitSpec,
	}
	f.addOutputFlag(cmd)
	f.addOverrideFlags(cmd)
	f.addWriteFlags(cmd)
	f.addAllowCommandsFlag(cmd)
	cmd.Flags().IntVar(&f.shardCount, "shards", 0, "split the trials into `N` array tasks")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print the two scripts, and submit nothing")
	return cmd
}

func (f *submitFlags) submitSpec(cmd *cobra.Command, args []string) error {
	if dashIndex := cmd.ArgsLenAtDash(); dashIndex != 1 && (dashIndex >= 0 || len(args) > 1) {
		return wrapInputError(errors.New("give one SPEC, and put the options for sbatch after --"))
	}
	run, err := runner.LoadRun(f.newRequest(args[0]))
	if err != nil {
		return wrapInputError(err)
	}
	if err := run.CheckCommandsAllowed(f.allowCommands); err != nil {
		return err
	}
	snapshot := runner.PlanSnapshot(run, f.outputDirectory)
	command := snapshot.Command
	if f.force {
		command = append(command, "--force")
	}
	if f.allowCommands {
		command = append(command, "--allow-commands")
	}
	submission, err := slurm.NewSubmission(cmd.Context(), command, snapshot.Directory, f.shardCount, args[1:])
	if err != nil {
		return wrapInputError(err)
	}
	stdout := cmd.OutOrStdout()
	if f.dryRun {
		fmt.Fprintf(stdout, "%s\n# Then, with --dependency=afterany on that array:\n%s", formatJob(submission.Array), formatJob(submission.Gather))
		return nil
	}
	if err := cmp.Or(run.CheckOverwrite(f.outputDirectory, f.force), slurm.CheckAvailable()); err != nil {
		return err
	}
	if err := snapshot.WriteFiles(); err != nil {
		return err
	}
	err = submission.Submit(cmd.Context(), stdout)
	if _, ok := errors.AsType[slurm.GatherError](err); ok {
		return fmt.Errorf("%w; when the shards have ended, this command gathers them: %s", err, shellquote.Join(command...))
	} else if err != nil {
		return errors.Join(err, os.RemoveAll(snapshot.Directory)) // no job uses it
	}
	fmt.Fprintf(stdout, "results, once gathered: %s\n", store.GetResultsDirectory(f.outputDirectory, run.Spec.Name))
	return nil
}

func formatJob(job slurm.Job) string {
	if len(job.Arguments) == 0 {
		return job.Script
	}
	return fmt.Sprintf("%s# sbatch options: %s\n", job.Script, shellquote.Join(job.Arguments...))
}

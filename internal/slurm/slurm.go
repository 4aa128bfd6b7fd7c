// Package slurm submits a command to Slurm as two jobs: an array of shards, and a gather job that
// starts when every shard has ended.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	patternSymbol = regexp.MustCompile(`%\d*.`)     // in a file name pattern of sbatch
	perTaskSymbol = regexp.MustCompile(`%\d*[ajJ]`) // differs between the tasks of an array
	parsableReply = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?\s*$`)
)

// allocationPrefixes select the variables that describe the allocation from which sbatch is called.
// A job inherits those that its own options do not set, and would take them for its own grant.
var allocationPrefixes = []string{"SLURM_MEM_PER_", "SLURM_CPUS_PER_TASK=", "SLURM_CPUS_ON_NODE=", "SLURM_TRES_PER_TASK=", "SLURM_ARRAY_"}

// A Job is a batch script with its arguments for sbatch.
type Job struct {
	Script    string
	Arguments []string
}

// A Submission is the two jobs of one run.
type Submission struct {
	Array, Gather Job
	LogLocation   string // a directory, or the pattern of --output

	directory  string
	shardCount int
	clusters   string // the value of --clusters
	waits      bool   // --wait is given
}

// NewSubmission validates the user's sbatch options and builds both jobs. The shards run command with
// --shard appended, and the gather job runs it as it is. Logs go to directory by default.
func NewSubmission(ctx context.Context, command []string, directory string, shardCount int, sbatchArguments []string) (*Submission, error) {
	if err := validateShardCount(ctx, shardCount); err != nil {
		return nil, err
	}
	options, err := parseOptions(sbatchArguments)
	if err != nil {
		return nil, err
	}
	commandLine := "exec " + shellquote.Join(command...)
	s := &Submission{LogLocation: directory, directory: directory, shardCount: shardCount}
	s.Array.Script = fmt.Sprintf("#!/bin/sh\n#SBATCH --job-name=w2lab-shard\n#SBATCH --array=1-%d\n#SBATCH --output=shard-%%a.log\n"+
		"%s --shard \"$SLURM_ARRAY_TASK_ID/%[1]d\"\n", shardCount, commandLine)
	s.Gather.Script = fmt.Sprintf("#!/bin/sh\n#SBATCH --job-name=w2lab-gather\n#SBATCH --output=gather.log\n%s\n", commandLine)
	return s, s.routeOptions(options)
}

// CheckAvailable returns an error if sbatch is not installed.
func CheckAvailable() error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return fmt.Errorf("%w; submit from a login node of the cluster, or print the scripts with --dry-run", err)
	}
	return nil
}

// A GatherError reports that the shards were submitted and the gather job was rejected or failed.
type GatherError struct{ error }

func (e GatherError) Unwrap() error { return e.error }

// Submit passes both jobs to sbatch, and prints each job's id to output as soon as it is known.
// With --wait it returns when the gather job has ended.
func (s *Submission) Submit(ctx context.Context, output io.Writer) error {
	array, err := s.runSbatch(ctx, s.Array)
	if err != nil {
		return err
	}
	fmt.Fprintf(output, "shards: %v\n", array)
	gatherJob := Job{s.Gather.Script, append(slices.Clone(s.Gather.Arguments), "--dependency=afterany:"+array.number)}
	if cluster := cmp.Or(array.cluster, s.clusters); cluster != "" {
		gatherJob.Arguments = append(gatherJob.Arguments, "--clusters="+cluster)
	}
	gather, err := s.runSbatch(ctx, gatherJob)
	if gather.number != "" {
		fmt.Fprintf(output, "gather: %v\nlogs: %s\n", gather, s.LogLocation)
	}
	switch {
	case err == nil:
		return nil
	case s.waits && gather.number != "" && ctx.Err() == nil:
		return GatherError{fmt.Errorf("the gather %v failed; see its log in %s", gather, s.LogLocation)}
	}
	return GatherError{fmt.Errorf("%w; the shards run as %v", err, array)}
}

type jobID struct{ number, cluster string }

func (id jobID) String() string {
	if id.cluster != "" {
		return fmt.Sprintf("job %s on cluster %s", id.number, id.cluster)
	}
	return "job " + id.number
}

func (s *Submission) runSbatch(ctx context.Context, job Job) (id jobID, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sbatch", append([]string{"--parsable"}, job.Arguments...)...)
	cmd.Dir = s.directory
	cmd.Env = slices.DeleteFunc(cmd.Environ(), isWithheldVariable)
	cmd.Stdin = strings.NewReader(job.Script)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if match := parsableReply.FindStringSubmatch(string(stdout)); match != nil {
		id = jobID{match[1], match[2]}
	}
	switch {
	case err != nil:
		return id, fmt.Errorf("sbatch failed (%w): %s", err, bytes.TrimSpace(stderr.Bytes()))
	case id.number == "":
		return id, fmt.Errorf("sbatch printed %q, expected a job id: %s", stdout, bytes.TrimSpace(stderr.Bytes()))
	}
	_, _ = os.Stderr.Write(stderr.Bytes()) // warnings, and the output of --verbose
	return id, nil
}

// isWithheldVariable reports whether a NAME=VALUE entry must not reach sbatch.
func isWithheldVariable(entry string) bool {
	return slices.ContainsFunc(allocationPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) ||
		slices.ContainsFunc(environmentOptions, func(pair [2]string) bool { return strings.HasPrefix(entry, pair[0]+"=") })
}

//go:build unix

package slurm_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/slurm"
)

// installMocks makes shell scripts the only programs on PATH, and returns their directory, which
// is also the working directory.
func installMocks(t testing.TB, scripts map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(directory, name), []byte("#!/bin/sh\n"+script+"\n"), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", directory)
	t.Chdir(directory)
	return directory
}

// submitToMock submits 50 shards to a mock sbatch that ends with the given shell code. It returns
// the arguments of each call and the printed text.
func submitToMock(t *testing.T, arguments, reply string) (calls []string, output string, err error) {
	t.Helper()
	directory := installMocks(t, map[string]string{"sbatch": `echo "$*$SBATCH_ARRAY_INX$SBATCH_WAIT$SLURM_MEM_PER_NODE" >>calls; ` + reply})
	submission, err := slurm.NewSubmission(t.Context(), []string{"w2lab", "run"}, directory, 50, strings.Fields(arguments))
	var printed strings.Builder
	if err == nil {
		err = submission.Submit(t.Context(), &printed)
	}
	log, _ := os.ReadFile("calls")
	for line := range strings.Lines(strings.ReplaceAll(string(log), directory, "$PWD")) {
		calls = append(calls, strings.TrimSpace(strings.TrimPrefix(line, "--parsable")))
	}
	return calls, printed.String(), err
}

func TestOptionsReachTheCorrectJob(t *testing.T) {
	for _, test := range []struct{ arguments, array, gather string }{
		{"-a 1-50%5", "--array=1-50%5", ""},
		{"-a1-50%5 -c 4", "--array=1-50%5 -c 4", "-c 4"},
		{"--array 1-50%5 --time 5", "--array=1-50%5 --time 5", "--time 5"},
		{"--arr=1,3,10-50:2", "--array=1,3,10-50:2", ""},
		{"-HQa 1-50", "-H --array=1-50", "-H"},
		{"-Q --quiet --parsable", "", ""},
		{"-J -Q --comment --wait", "-J -Q --comment --wait", "-J -Q --comment --wait"},
		{"-W", "", "--wait"},
		{"--wait-all-nodes=1 --exclusive --wait", "--wait-all-nodes=1 --exclusive", "--wait-all-nodes=1 --exclusive --wait"},
		{"-d afterok:3", "-d afterok:3", ""},
		{"-o %A_%3a.log", "--output=$PWD/%A_%3a.log", "--output=$PWD/%A_gather.log"},
		{"--error=/dev/null -F nodes", "--error=/dev/null --nodefile=$PWD/nodes", "--error=/dev/null --nodefile=$PWD/nodes"},
	} {
		calls, output, err := submitToMock(t, test.arguments, "echo 7")
		expectedGather := strings.TrimSpace(test.gather + " --dependency=afterany:7")
		if err != nil || len(calls) != 2 || calls[0] != test.array || calls[1] != expectedGather || !strings.HasPrefix(output, "shards: job 7\ngather: job 7\n") {
			t.Errorf("%s: calls %q, output %q, error %v; expected %q and %q", test.arguments, calls, output, err, test.array, expectedGather)
		}
	}
}

func TestUnsupportedOptionsSubmitNothing(t *testing.T) {
	for arguments, expected := range map[string]string{
		"--array=0-2": "from 1 to --shards", "-a 1-51": "from 1 to --shards", "-a 5-1": "from 1 to --shards", "-a x": "from 1 to --shards",
		"--array": "requires a value", "-a": "requires a value", "--test-only": "--dry-run", "--test": "--dry-run", "--wrap ls": "--wrap", "-V": "--version",
		"--output=all.log": "%a", "-e 100%%a.log": "%a", "-o absent/%a.log": "existing directory", "--hold job.sh": "not an option", "-n1 : -n2": "not an option",
	} {
		if calls, _, err := submitToMock(t, arguments, "echo 7"); calls != nil || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: calls %q, error %v; expected %q", arguments, calls, err, expected)
		}
	}
}

func TestGatherJobFollowsTheArrayToItsCluster(t *testing.T) {
	calls, output, err := submitToMock(t, "-M a,b", "echo '7;b'")
	if err != nil || calls[0] != "-M a,b" || calls[1] != "--dependency=afterany:7 --clusters=b" || !strings.Contains(output, "job 7 on cluster b") {
		t.Errorf("calls %q, output %q, error %v", calls, output, err)
	}
}

func TestEnvironmentIsRoutedLikeOptions(t *testing.T) {
	t.Setenv("SBATCH_ARRAY_INX", "1-50%2")
	t.Setenv("SBATCH_WAIT", "1")
	t.Setenv("SLURM_MEM_PER_NODE", "100")
	if calls, _, err := submitToMock(t, "", "echo 7"); err != nil || calls[0] != "--array=1-50%2" || calls[1] != "--wait --dependency=afterany:7" {
		t.Errorf("calls %q, error %v", calls, err)
	}
}

func TestFailuresOfSbatchAreReported(t *testing.T) {
	if calls, _, err := submitToMock(t, "", "true"); len(calls) != 1 || err == nil || !strings.Contains(err.Error(), "expected a job id") {
		t.Errorf("empty reply: calls %q, error %v", calls, err)
	}
	_, _, err := submitToMock(t, "--wait", `echo 7; [ "$2" != --wait ]`)
	if _, ok := errors.AsType[slurm.GatherError](err); !ok || !strings.Contains(err.Error(), "gather job 7 failed") {
		t.Errorf("failed gather job: error %v", err)
	}
}

func TestShardCountIsLimitedByMaxArraySize(t *testing.T) {
	for _, test := range []struct {
		scontrol   string
		shardCount int
		expected   string
	}{
		{"exit 1", 0, "at least 1"},
		{"exit 1", 1000, ""},
		{"exit 1", 1001, "at most 1000, got 1001: Slurm's default MaxArraySize"},
		{"echo 'MaxArraySize   = 5001'", 5000, ""},
		{"echo 'MaxArraySize   = 5001'", 5001, "at most 5000"},
	} {
		directory := installMocks(t, map[string]string{"scontrol": test.scontrol})
		_, err := slurm.NewSubmission(t.Context(), []string{"w2lab"}, directory, test.shardCount, nil)
		if (err == nil) != (test.expected == "") || err != nil && !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%d shards: error %v, expected %q", test.shardCount, err, test.expected)
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("-HQa 1-50%5 --out=%j -M a,b -k")
	f.Fuzz(func(t *testing.T, arguments string) {
		submission, err := slurm.NewSubmission(t.Context(), []string{"w2lab"}, "", 50, strings.Split(arguments, " "))
		if err == nil && len(submission.Gather.Arguments) > 0 && strings.HasPrefix(submission.Gather.Arguments[0], "--array=") {
			t.Errorf("%q makes the gather job an array", arguments)
		}
	})
}

package runner_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/runner"
)

func newOptions(outputDirectory string) runner.Options {
	return runner.Options{OutputDirectory: outputDirectory, CoreCount: 2, MemoryLimit: 1 << 30}
}

func planWork(t *testing.T, request runner.Request) *runner.Work {
	t.Helper()
	run, err := runner.LoadRun(request)
	if err != nil {
		t.Fatal(err)
	}
	work, err := runner.PlanWork(run, newOptions(request.OutputDirectory))
	if err != nil {
		t.Fatal(err)
	}
	return work
}

// runAndRecompute runs a spec with --quick, opens its results and recomputes a tenth of them.
func runAndRecompute(t *testing.T, argument string) {
	t.Helper()
	request := runner.Request{Argument: argument, OutputDirectory: t.TempDir(), Changes: spec.Changes{Quick: true}}
	work := planWork(t, request)
	work.LoadCache()
	if err := work.ComputeTrials(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := work.WriteResults(work.BuildTables()); err != nil {
		t.Fatal(err)
	}
	stored, err := runner.OpenRun(request)
	if err != nil {
		t.Fatal(err)
	}
	if seconds := stored.Results.Trials.Numbers("seconds"); stored.Spec.Sweeps[0].Timed && !(seconds[len(seconds)-1] > 0) {
		t.Error("a timed trial has no time")
	}
	if trialCount, mismatches, err := stored.RecomputeTrials(t.Context(), 0.1, work.Options); trialCount == 0 || mismatches != nil || err != nil {
		t.Errorf("recomputed %d trials: mismatches %v, error %v", trialCount, mismatches, err)
	}
	if err := stored.CheckOverwrite(request.OutputDirectory, false); err != nil {
		t.Errorf("the run's own output is protected: %v", err)
	}
}

func TestEveryShippedSpecRunsWithQuick(t *testing.T) {
	if testing.Short() {
		t.Skip("renders many figures")
	}
	for _, name := range runner.ListBuiltinSpecs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runAndRecompute(t, name)
		})
	}
}

func TestExamplesOfTheManualRun(t *testing.T) {
	if testing.Short() {
		t.Skip("renders many figures")
	}
	var examples [][][]byte
	for _, name := range []string{"specs.md", "checking.md"} {
		page, err := os.ReadFile("../docs/" + name)
		found := regexp.MustCompile("(?s)```toml\r?\n(.*?)```").FindAllSubmatch(page, -1)
		if err != nil || len(found) == 0 {
			t.Fatalf("%s: %d examples, error %v", name, len(found), err)
		}
		examples = append(examples, found...)
	}
	for _, example := range examples {
		path := filepath.Join(t.TempDir(), "example.toml")
		if err := os.WriteFile(path, example[1], 0o666); err != nil {
			t.Fatal(err)
		}
		planWork(t, runner.Request{Argument: path})
		runAndRecompute(t, path)
	}
}

// Results of a released format must open in every later version. testdata/format1 is never regenerated.
func TestFormat1OpensAndRecomputes(t *testing.T) {
	stored, err := runner.OpenRun(runner.Request{Argument: "testdata/format1"})
	if err != nil {
		t.Fatal(err)
	}
	recompute := func() string {
		_, mismatches, err := stored.RecomputeTrials(t.Context(), 1, newOptions(""))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(mismatches, "\n")
	}
	if mismatches := recompute(); mismatches != "" {
		t.Error(mismatches)
	}
	// The tolerance between machines does not cover an edit or a truncation.
	trials, curves := stored.Results.Trials, stored.Results.Curves
	trials.Rows[0][trials.Index("estimate")].Number += 1e-3
	trials.Rows[0][trials.Index("potential_error")].Number += 1e-3
	curves.Rows = curves.Rows[:curves.Len()-1]
	mismatches := recompute()
	for _, expected := range []string{"trials.csv line 2: estimate", "trials.csv line 2: potential_error", "summary.csv line 2: estimate_mean", "has 2 points, expected 3"} {
		if !strings.Contains(mismatches, expected) {
			t.Errorf("the mismatches lack %q:\n%s", expected, mismatches)
		}
	}
}

func TestCacheServesOnlyUnchangedTrials(t *testing.T) {
	outputDirectory := t.TempDir()
	path := filepath.Join(outputDirectory, "s.toml")
	if err := os.WriteFile(path, []byte("realizations = 4\nmeasures.dimension = 10\n[[sweep]]\nn = [10, 500]\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	planWithCache := func(set ...string) *runner.Work {
		work := planWork(t, runner.Request{Argument: path, OutputDirectory: outputDirectory, Changes: spec.Changes{Set: set}})
		work.LoadCache()
		return work
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := planWithCache()
	interrupted.Progress = func(_ float64, note string) {
		if !strings.HasPrefix(note, "0 of") {
			cancel()
		}
	}
	if err := interrupted.ComputeTrials(ctx); !errors.Is(err, context.Canceled) || planWithCache().GetStatus().DoneCount == 0 {
		t.Fatalf("an interrupted run returned %v and cached %d trials", err, planWithCache().GetStatus().DoneCount)
	}
	if err := planWithCache().ComputeTrials(t.Context()); err != nil {
		t.Fatal(err)
	}
	for set, expected := range map[string]int{"title='new'": 16, "realizations=6": 16, "sweep.n=[20,500]": 8, "sweep.lambda=2": 8, "seed=1": 0, "sweep.tolerance=1e-6": 0} {
		if actual := planWithCache(set).GetStatus().DoneCount; actual != expected {
			t.Errorf("with %s, %d trials are cached, expected %d", set, actual, expected)
		}
	}
	limited := planWithCache("seed=1")
	limited.MemoryLimit = 1000
	if err := limited.ComputeTrials(t.Context()); !errors.Is(err, runner.ErrInsufficientMemory) {
		t.Errorf("a trial above the memory limit returned %v", err)
	}
}

func TestShardsPartitionTheWork(t *testing.T) {
	const shardCount = 7
	request := runner.Request{Argument: "figure2"}
	total, trialCount := planWork(t, request).GetStatus(), 0
	for shardIndex := 1; shardIndex <= shardCount; shardIndex++ {
		work := planWork(t, request)
		work.SelectShard(shardIndex, shardCount)
		shard := work.GetStatus()
		trialCount += shard.TrialCount
		if shard.RemainingSeconds > 1.02*total.RemainingSeconds/shardCount {
			t.Errorf("shard %d costs %g s of %g s", shardIndex, shard.RemainingSeconds, total.RemainingSeconds)
		}
	}
	if trialCount != total.TrialCount {
		t.Errorf("the shards have %d trials, expected %d", trialCount, total.TrialCount)
	}
}

func ExamplePlanWork() {
	run, err := runner.LoadRun(runner.Request{Argument: "testdata/format1"})
	if err != nil {
		log.Fatal(err)
	}
	work, err := runner.PlanWork(run, runner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(work.GetStatus().TrialCount)
	// Output: 36
}

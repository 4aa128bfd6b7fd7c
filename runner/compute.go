package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/experiments/estimator"
	"github.com/w2lab/w2lab/internal/cache"
)

const (
	// minJobsPerCore is the granularity below which a trial runs on all cores: a trial that exceeds
	// 1/8 of a core's share would leave the other cores idle at the end.
	minJobsPerCore = 8
	// minProgressSeconds is the cost from which a trial reports progress while it runs: a few redraws of the bar.
	minProgressSeconds = 0.5
	// maxReportedErrors and maxReportedTrials keep the message of a failed run within a few screens.
	maxReportedErrors = 5
	maxReportedTrials = 10
)

// A computation is the state of one call of [Work.ComputeTrials].
type computation struct {
	*Work
	cacheWriter *cache.Writer // nil if the cache is not used

	mutex        sync.Mutex
	status       Status // RemainingSeconds keeps its initial value
	spentSeconds float64
	failures     []failure
}

type failure struct{ trial, message string }

// ComputeTrials runs the trials that are not done. A failed trial does not stop the others, and the
// error then lists the failures.
func (w *Work) ComputeTrials(ctx context.Context) (err error) {
	c := &computation{Work: w, status: w.GetStatus()}
	if c.status.DoneCount == c.status.TrialCount {
		return nil
	}
	if err := w.checkMemory(); err != nil {
		return err
	}
	pools, err := w.newPools()
	if err != nil {
		return err
	}
	for _, pool := range pools {
		defer pool.Close(ctx)
	}
	ctx = estimator.WithCommandPools(ctx, pools)
	if w.cacheDirectory != "" {
		if c.cacheWriter, err = cache.NewWriter(w.cacheDirectory); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.cacheWriter.Close()) }()
	}
	if err := c.runJobs(ctx, false, w.CoreCount); err != nil {
		return err
	}
	if err := c.runJobs(ctx, true, 1); err != nil {
		return err
	}
	return c.describeFailures()
}

// runJobs runs the unfinished jobs that are timed or not, within workerCount and the memory limit.
func (c *computation) runJobs(ctx context.Context, timed bool, workerCount int) error {
	memory := semaphore.NewWeighted(c.MemoryLimit)
	group, groupContext := errgroup.WithContext(ctx)
	group.SetLimit(workerCount)
	for _, j := range c.jobs {
		if j.rows != nil || j.cell.Timed != timed {
			continue
		}
		if memory.Acquire(groupContext, j.memory) != nil {
			break
		}
		group.Go(func() error {
			defer memory.Release(j.memory)
			return c.runJob(groupContext, j)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// runJob returns an error only if the whole computation must stop.
func (c *computation) runJob(ctx context.Context, j *job) error {
	trial := j.getTrial()
	threadCount := 1
	if trial.Timed || j.cost*float64(minJobsPerCore*c.CoreCount) > c.status.RemainingSeconds {
		threadCount = c.CoreCount
	}
	reportedSeconds := 0.0
	var reportProgress func(fraction float64)
	if j.cost > minProgressSeconds && !trial.Timed {
		reportProgress = func(fraction float64) {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			increment := max(fraction*j.cost-reportedSeconds, 0)
			reportedSeconds += increment
			c.addProgress(increment)
		}
	}
	rows, trialError := experiments.RunWithProgress(ctx, trial, threadCount, reportProgress)
	if trialError != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if trial.Command != nil {
		if err := checkUnmodified(c.dependencies[trial.Command.Name]); err != nil {
			return err
		}
	}
	if trialError == nil && c.cacheWriter != nil && !trial.Timed {
		var entry []byte
		if entry, trialError = encodeEntry(rows); trialError == nil {
			if err := c.cacheWriter.PutEntry(j.key, entry); err != nil {
				return err
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if trialError == nil {
		j.rows = rows
	} else {
		c.failures = append(c.failures, failure{fmt.Sprintf("%s, realization %d", c.run.Spec.Plan.Describe(*j.cell), j.realization), trialError.Error()})
	}
	c.status.DoneCount++
	c.addProgress(j.cost - reportedSeconds)
	return nil
}

// addProgress requires c.mutex.
func (c *computation) addProgress(seconds float64) {
	c.spentSeconds += seconds
	if c.Progress != nil {
		c.Progress(c.spentSeconds/c.status.RemainingSeconds, fmt.Sprintf("%d of %d trials", c.status.DoneCount, c.status.TrialCount))
	}
}

// describeFailures returns nil if no trial failed. Trials with the same message share one entry.
func (c *computation) describeFailures() error {
	if len(c.failures) == 0 {
		return nil
	}
	slices.SortFunc(c.failures, func(a, b failure) int { return cmp.Compare(a.trial, b.trial) })
	var messages []string
	trialsByMessage := map[string][]string{}
	for _, f := range c.failures {
		if trialsByMessage[f.message] == nil {
			messages = append(messages, f.message)
		}
		trialsByMessage[f.message] = append(trialsByMessage[f.message], f.trial)
	}
	var text strings.Builder
	unlistedCount := len(c.failures)
	for _, message := range messages[:min(len(messages), maxReportedErrors)] {
		trials := trialsByMessage[message]
		trials = trials[:min(len(trials), maxReportedTrials)]
		unlistedCount -= len(trials)
		fmt.Fprintf(&text, "\n  %s: %s", strings.Join(trials, "\n  "), strings.ReplaceAll(message, "\n", "\n    "))
	}
	if unlistedCount > 0 {
		fmt.Fprintf(&text, "\n  and %d more trials", unlistedCount)
	}
	return fmt.Errorf("%d of %d trials failed, so no table was written; the others are kept:%s", len(c.failures), c.status.TrialCount, &text)
}

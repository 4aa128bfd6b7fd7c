package runner

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/cache"
	"github.com/w2lab/w2lab/internal/plan"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
)

// Options are the output directory and the resources of a computation.
type Options struct {
	OutputDirectory string // contains results/ and figures/
	Force           bool   // replace files that [Run.CheckOverwrite] protects
	AllowCommands   bool   // run outside estimators
	CoreCount       int
	MemoryLimit     int64                               // bytes, for the trials that run concurrently
	Progress        func(fraction float64, note string) // may be nil
}

// A job is one distinct trial. Several sweeps may contain it.
type job struct {
	cell        *plan.Cell
	realization int
	key         cache.Key
	lambda      float64           // if positive, replaces the automatic λ
	cost        float64           // estimated seconds on one core
	memory      int64             // bytes while it runs
	rows        []experiments.Row // nil until it is done
}

func (j *job) getTrial() experiments.Trial {
	trial := j.cell.Trial
	trial.Realization = j.realization
	trial.Lambda = cmp.Or(j.lambda, trial.Lambda)
	return trial
}

// A Work is the trials of a run, with the results that are known so far.
type Work struct {
	Options
	run              *Run
	jobs             []*job   // by decreasing cost
	jobsByCell       [][]*job // and by realization
	cacheDirectory   string   // empty if the cache is not used
	otherProvenances []store.Provenance
	dependencies     map[string][]dependency // by outside estimator
	isPartial        bool                    // the jobs are a shard or a sample, and make no tables
}

// PlanWork lists the trials of a run.
func PlanWork(run *Run, options Options) (*Work, error) {
	dependencies, err := run.hashDependencies()
	if err != nil {
		return nil, err
	}
	w := &Work{Options: options, run: run, dependencies: dependencies}
	jobsByKey := map[cache.Key]*job{}
	for index := range run.Spec.Plan.Cells {
		cell := &run.Spec.Plan.Cells[index]
		description, err := w.describeTrial(cell.Trial)
		if err != nil {
			return nil, err
		}
		cellKey, cost, memory := cache.ComputeKey(description), cell.EstimateSeconds(), cell.EstimateMemory()
		jobs := make([]*job, cell.Realizations)
		for offset := range jobs {
			realization := offset + 1
			key := cache.ComputeKey(binary.BigEndian.AppendUint64(cellKey[:], uint64(realization)))
			if jobsByKey[key] == nil {
				jobsByKey[key] = &job{cell: cell, realization: realization, key: key, cost: cost, memory: memory}
				w.jobs = append(w.jobs, jobsByKey[key])
			}
			jobs[offset] = jobsByKey[key]
		}
		w.jobsByCell = append(w.jobsByCell, jobs)
	}
	slices.SortStableFunc(w.jobs, func(a, b *job) int { return cmp.Compare(b.cost, a.cost) })
	return w, nil
}

// describeTrial returns all that the trial's rows depend on, beside the code and the realization.
func (w *Work) describeTrial(trial experiments.Trial) ([]byte, error) {
	if trial.Command == nil {
		return json.Marshal(trial)
	}
	command := *trial.Command
	command.Timeout, command.Inputs = experiments.Duration{}, nil // the dependencies have the content of the inputs
	trial.Command = &command
	return json.Marshal([]any{trial, w.dependencies[command.Name]})
}

// entrySeparator separates the two JSON values of a cache entry: its provenance and its rows.
const entrySeparator = '\t'

var getEntryPrefix = sync.OnceValue(func() []byte {
	provenance, _ := json.Marshal(store.GetProvenance()) // strings cannot fail
	return append(provenance, entrySeparator)
})

func encodeEntry(rows []experiments.Row) ([]byte, error) {
	encoded, err := json.Marshal(rows)
	return slices.Concat(getEntryPrefix(), encoded), err
}

// LoadCache takes the finished trials from the cache, and makes [Work.ComputeTrials] add to it.
func (w *Work) LoadCache() {
	// Each version of the numerical code has its own subdirectory, and never reads another's entries.
	w.cacheDirectory = filepath.Join(store.GetCacheDirectory(w.OutputDirectory), store.GetProvenance().Code)
	missing := make(map[cache.Key]*job, len(w.jobs))
	for _, j := range w.jobs {
		missing[j.key] = j
	}
	provenances := map[string]bool{}
	cache.ScanEntries(w.cacheDirectory, func(key cache.Key) bool { return missing[key] != nil }, func(key cache.Key, value []byte) {
		provenance, encoded, _ := bytes.Cut(value, []byte{entrySeparator})
		var rows []experiments.Row
		if j := missing[key]; json.Unmarshal(encoded, &rows) == nil && len(rows) == len(j.cell.Estimators) {
			j.rows = rows
			provenances[string(provenance)] = true
			delete(missing, key)
		}
	})
	for _, encoded := range slices.Sorted(maps.Keys(provenances)) {
		var provenance store.Provenance
		if json.Unmarshal([]byte(encoded), &provenance) != nil || provenance != store.GetProvenance() {
			w.otherProvenances = append(w.otherProvenances, provenance)
		}
	}
}

// SelectShard keeps one of shardCount subsets of about equal cost, with shardIndex from 1. The subsets
// do not depend on the cache. Timed trials are in none: the run that writes the tables computes them.
func (w *Work) SelectShard(shardIndex, shardCount int) {
	w.isPartial = true
	loads := make([]float64, min(shardCount, len(w.jobs)))
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool {
		if j.cell.Timed {
			return true
		}
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += j.cost
		return lightest != shardIndex-1
	})
}

// A Status summarizes a Work.
type Status struct {
	TrialCount, DoneCount int
	RemainingSeconds      float64 // a rough estimate, on one core
}

// GetStatus returns how much is done and how much remains.
func (w *Work) GetStatus() Status {
	status := Status{TrialCount: len(w.jobs)}
	for _, j := range w.jobs {
		if j.rows != nil {
			status.DoneCount++
			continue
		}
		status.RemainingSeconds += j.cost
	}
	return status
}

// BuildTables returns the tables of the trials that are done.
func (w *Work) BuildTables() table.Results {
	return w.run.Spec.Plan.Tables(func(cellIndex, realization int) []experiments.Row { return w.jobsByCell[cellIndex][realization-1].rows })
}

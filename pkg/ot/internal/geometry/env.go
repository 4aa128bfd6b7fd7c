package geometry

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// Env is the environment in which a geometry computes.
type Env struct {
	Context context.Context
	Threads int
	Kernels *kernel.Set
	// Method is DenseName or BlockSparseName to force that method on a [Cloud]; otherwise it chooses.
	Method string
	// Tolerance is the accuracy that solves end at, and that of [Integrator.ComputeMoments]. With 0 it is that of float64.
	Tolerance float64
}

// GetEnv implements [Geometry] for a type that embeds the environment.
func (e Env) GetEnv() Env { return e }

// Err returns the error of the context.
func (e Env) Err() error { return e.Context.Err() }

// RunTasks calls run for every task below taskCount, with a worker index below Threads that no
// other running call has. Results must not depend on the worker.
func (e Env) RunTasks(taskCount int, run func(worker, task int)) {
	if taskCount == 1 {
		run(0, 0)
		return
	}
	var next atomic.Int64
	work := func(worker int) {
		for e.Err() == nil {
			task := int(next.Add(1)) - 1
			if task >= taskCount {
				return
			}
			run(worker, task)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(taskCount, e.Threads); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
}

const (
	maxTasks        = 4096
	wakeNanoseconds = 30e3 // the cost of waking a thread: 10 to 50 µs on Linux
)

// CountTasks returns the number of tasks, at most limit, for work of the given duration. It depends
// on the problem alone, so sums are added in the same order by any number of threads.
func CountTasks(nanoseconds float64, limit int) int {
	count := 1
	for 2*count <= min(limit, maxTasks) && nanoseconds >= wakeNanoseconds*float64(2*count*count) {
		count *= 2
	}
	return count
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

package estimation

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/w2lab/w2lab/pkg/ot"
)

// runTasks calls run for each index of costs, the most expensive first, on settings.Threads threads in all.
// Each call receives its share of the threads, and a Progress callback for its own fraction.
func runTasks(ctx context.Context, costs []float64, settings ot.Settings, reportProgress func(float64), run func(ctx context.Context, index int, settings ot.Settings) error) error {
	order := make([]int, len(costs))
	for index := range order {
		order[index] = index
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })
	totalCost, threadCount := floats.Sum(costs), max(settings.Threads, 1)
	var mutex sync.Mutex
	var finishedCost float64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threadCount)
	for _, index := range order {
		taskSettings, reportedFraction := settings, 0.0
		// A task above the mean load of a thread gets more threads, so that it does not finish alone.
		taskSettings.Threads = max(int(float64(threadCount)*costs[index]/totalCost+0.5), 1)
		taskSettings.Progress = func(fraction float64) {
			mutex.Lock()
			defer mutex.Unlock()
			finishedCost += (fraction - reportedFraction) * costs[index]
			reportedFraction = fraction
			reportProgress(finishedCost / totalCost)
		}
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			defer taskSettings.Progress(1)
			return run(ctx, index, taskSettings)
		})
	}
	return group.Wait()
}

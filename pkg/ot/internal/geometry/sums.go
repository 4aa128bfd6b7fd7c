package geometry

import (
	"sync"

	"gonum.org/v1/gonum/floats"
)

// pageSize is the number of columns that share a flag in a columnSums.
const pageSize = 128

// A columnSums is one task's part of the plan's second marginal.
type columnSums struct {
	values         []float64
	isTouched      []bool  // by page
	underflowLevel float64 // a sum below it may consist of clamped exponentials
}

// moveTo adds the sums to total and clears them.
func (s *columnSums) moveTo(total *columnSums) {
	for page, touched := range s.isTouched {
		if touched {
			first, end := page*pageSize, min((page+1)*pageSize, len(s.values))
			floats.Add(total.values[first:end], s.values[first:end])
			clear(s.values[first:end])
		}
	}
	clear(s.isTouched)
	total.underflowLevel += s.underflowLevel
	s.underflowLevel = 0
}

// buffersPerThread lets a thread start another task while an earlier one is still running.
const buffersPerThread = 2

// A sumReducer adds up the column sums of many tasks in the order of the tasks, so that the
// total is the same for any number of threads, with buffers for only a few at a time.
type sumReducer struct {
	result  columnSums
	buffers []*columnSums
}

// runTasks calls run for each task, and sets total to the sum of what they add to their buffers.
func (r *sumReducer) runTasks(env Env, taskCount int, total []float64, run func(worker, task int, sums *columnSums)) (underflowLevel float64) {
	clear(total)
	result := &r.result
	*result = columnSums{values: total, isTouched: resizeBuffer(result.isTouched, roundUp(len(total), pageSize)/pageSize)}
	if taskCount == 1 {
		run(0, 0, result)
		return result.underflowLevel
	}
	if r.buffers == nil {
		r.buffers = make([]*columnSums, buffersPerThread*env.Threads)
	}
	slotCount := min(len(r.buffers), taskCount)
	if env.Threads == 1 {
		slotCount = 1
	}
	var mutex sync.Mutex
	merged := sync.NewCond(&mutex)
	mergedCount, isDone := 0, make([]bool, taskCount+1)
	env.RunTasks(taskCount, func(worker, task int) {
		mutex.Lock()
		for task >= mergedCount+slotCount {
			merged.Wait()
		}
		mutex.Unlock()
		slot := task % slotCount
		if r.buffers[slot] == nil {
			r.buffers[slot] = &columnSums{values: make([]float64, len(total)), isTouched: make([]bool, len(result.isTouched))}
		}
		run(worker, task, r.buffers[slot])
		mutex.Lock()
		defer mutex.Unlock()
		isDone[task] = true
		for ; isDone[mergedCount]; mergedCount++ {
			r.buffers[mergedCount%slotCount].moveTo(result)
		}
		merged.Broadcast()
	})
	return result.underflowLevel
}

package runner

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
)

// The model of a run's memory. Each term bounds the live bytes, from the sizes of the types; the
// sum was checked against the peak resident set of runs dominated by each term.
const (
	// baseBytes covers the binary, the runtime, the fonts, and a figure of a few panels.
	baseBytes = 96 << 20
	// panelBytes covers one panel's pixels and the rasterizer's buffers.
	panelBytes = 8 << 20
	// A row of trials.csv is a map, a job, and the bookkeeping of the cache and of the earlier table.
	rowBytes = 1200
	// A cell of a table is a table.Value of 24 bytes in up to four tables, and its text three times.
	cellBytes = 160
	// A point of a curve has the settings of its row, once as values and twice as text.
	curveCellBytes = 40
	// A point of a curve is also a slice header, two numbers, and a mark in three formats of the figure.
	curvePointBytes = 400
	// garbageFactor is the peak heap over the live heap, at the default GOGC of 100.
	garbageFactor = 2
)

// ErrInsufficientMemory reports a trial or tables that exceed Options.MemoryLimit.
var ErrInsufficientMemory = errors.New("not enough memory")

// A MemoryEstimate has upper bounds, in bytes.
type MemoryEstimate struct {
	LargestTrial int64 // of those that remain
	Results      int64 // the live rows, tables and figure
	Peak         int64 // of the whole process
}

// EstimateMemory bounds the memory that the rest of the work needs, without that of outside estimators.
func (w *Work) EstimateMemory() (estimate MemoryEstimate) {
	var trialBytes []int64
	for _, j := range w.jobs {
		if j.rows == nil {
			trialBytes = append(trialBytes, j.memory)
		}
	}
	slices.Sort(trialBytes)
	concurrentBytes := int64(0)
	for _, bytes := range trialBytes[max(len(trialBytes)-w.CoreCount, 0):] {
		concurrentBytes += bytes
		estimate.LargestTrial = bytes
	}
	s := w.run.Spec
	columnCount, curveColumnCount := int64(len(s.Plan.GetColumns())), int64(len(s.Plan.Settings)+5) // estimator, realization, curve, x, value
	for index := range s.Plan.Cells {
		cell := &s.Plan.Cells[index]
		perRealization := int64(len(cell.Estimators))*(rowBytes+cellBytes*columnCount) + int64(cell.GetCurvePointCount())*(curvePointBytes+curveCellBytes*curveColumnCount)
		estimate.Results += int64(cell.Realizations) * perRealization
	}
	var statistics runtime.MemStats // Sys is the peak so far: the plan, the data files and the cache are loaded
	runtime.ReadMemStats(&statistics)
	estimate.Peak = int64(statistics.Sys) + baseBytes + panelBytes*int64(len(s.Panels)) + garbageFactor*estimate.Results + min(concurrentBytes, w.MemoryLimit)
	return estimate
}

// checkMemory returns an error that wraps ErrInsufficientMemory if the work cannot fit.
func (w *Work) checkMemory() error {
	estimate, limit := w.EstimateMemory(), humanize.IBytes(uint64(w.MemoryLimit))
	switch {
	case estimate.LargestTrial > w.MemoryLimit:
		return fmt.Errorf("%w: the largest trial needs about %s, and the limit is %s; lower its size or dimension, or request more memory",
			ErrInsufficientMemory, humanize.IBytes(uint64(estimate.LargestTrial)), limit)
	case estimate.Results > w.MemoryLimit && !w.isPartial:
		return fmt.Errorf("%w: the tables need about %s, and the limit is %s; keep fewer curves or realizations, or request more memory",
			ErrInsufficientMemory, humanize.IBytes(uint64(estimate.Results)), limit)
	}
	return nil
}

package ot

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/pkg/ot/internal/geometry"
	"github.com/w2lab/w2lab/pkg/ot/internal/kernel"
)

// Defaults and limits.
const (
	DefaultTolerance  = 1e-5
	MinTolerance      = 1e-13
	DefaultIterations = 10_000
	MaxPoints         = 10_000_000 // of a cloud, or cells of a grid
	MaxDimension      = 100_000
	MaxCoordinate     = 1e150 // beyond it a squared distance overflows

	maxThreads = 256
)

// The values of [Result.Geometry]. All but the last can be forced with [Settings.Geometry].
const (
	GeometryDense       = geometry.DenseName
	GeometryBlockSparse = geometry.BlockSparseName
	GeometryLowRank     = geometry.LowRankName
	GeometryGrid        = geometry.GridName
)

// Settings say what to compute. The zero value gives S, with λ chosen from the data.
type Settings struct {
	Estimator Estimator
	// Lambda is half the weight of the entropy, in the units of a squared distance.
	// With 0 it is that of [AutoLambda]. The plug-in ignores it.
	Lambda float64
	// Tolerance is the L1 error in the plan's marginals at which to stop. With 0 it is DefaultTolerance.
	Tolerance float64
	// MaxIterations bounds the sweeps of each solve. With 0 it is DefaultIterations.
	MaxIterations int
	// Threads is the most that one call uses. With 0 it is GOMAXPROCS.
	Threads int
	// Kernel is one of [Kernels], or empty for the fastest.
	Kernel string
	// Geometry is the method to use on clouds wherever it meets the tolerance, or empty for the fastest.
	Geometry string
	// HeatKernel replaces the cost on a periodic grid by −2λ·log Σ_k exp(−|x−y−k|²/2λ), over all integer vectors k.
	HeatKernel bool
	// Plain turns off all acceleration, so that Observe sees Sinkhorn's own iterates from the potential zero.
	Plain bool
	// Observe, if not nil, is called after each sweep, from the caller's goroutine.
	Observe func(Step)
	// Progress, if not nil, is called from the caller's goroutine with an estimate of the fraction
	// of the call's work that is done. The fraction never falls.
	Progress func(fraction float64)
}

// A Step is the state of a solve after one sweep.
type Step struct {
	Stage         string  // "μ to ν", "μ to μ", "ν to ν" or "plug-in"
	Lambda        float64 // of this sweep: a solve descends from a larger one
	Iteration     int
	MarginalError float64
	Dual          [2]float64 // the dual objective after each half of the sweep
}

// Kernels lists the implementations of the inner loops that this CPU can run, fastest first.
func Kernels() (names []string) {
	for _, set := range kernel.Sets {
		names = append(names, set.Name)
	}
	return names
}

// Memory returns an upper estimate of the bytes that a solve needs for n and m points in dimension d.
func Memory(n, m, d int) int64 {
	// From the peak of exact solves; a thread has a tile's buffers and two sets of column sums.
	const fixedBytes, bytesPerPoint, bytesPerCoordinate, bytesPerThreadAndColumn = 1 << 20, 2000, 48, 80
	threadCount := min(runtime.GOMAXPROCS(0), maxThreads, 1+n/geometry.MinRowsPerTask)
	return fixedBytes + int64(n+m)*int64(bytesPerPoint+bytesPerCoordinate*d) + int64(max(n, m))*int64(bytesPerThreadAndColumn*threadCount)
}

// applyDefaults validates the settings and returns them with their defaults, except for λ.
func (s Settings) applyDefaults() (Settings, error) {
	switch {
	case !(s.Lambda >= 0) || math.IsInf(s.Lambda, 1):
		return s, newInputError("λ is %g; it must be a positive number", s.Lambda)
	case s.Tolerance != 0 && !(s.Tolerance >= MinTolerance && s.Tolerance < 1):
		return s, newInputError("the tolerance is %g; it must be at least %g and below 1", s.Tolerance, MinTolerance)
	case s.MaxIterations < 0 || s.Threads < 0:
		return s, newInputError("MaxIterations is %d and Threads is %d; neither may be negative", s.MaxIterations, s.Threads)
	case s.Kernel != "" && !slices.Contains(Kernels(), s.Kernel):
		return s, newInputError("this CPU has no kernel %q; choose from %s", s.Kernel, strings.Join(Kernels(), ", "))
	case !slices.Contains([]string{"", GeometryDense, GeometryBlockSparse, GeometryLowRank}, s.Geometry):
		return s, newInputError("there is no geometry %q; choose from %s, %s, %s", s.Geometry, GeometryDense, GeometryBlockSparse, GeometryLowRank)
	}
	s.Tolerance = cmp.Or(s.Tolerance, DefaultTolerance)
	s.MaxIterations = cmp.Or(s.MaxIterations, DefaultIterations)
	s.Threads = min(cmp.Or(s.Threads, runtime.GOMAXPROCS(0)), maxThreads)
	return s, nil
}

func (s Settings) newEnv(ctx context.Context) geometry.Env {
	index := slices.IndexFunc(kernel.Sets, func(set *kernel.Set) bool { return s.Kernel == "" || set.Name == s.Kernel })
	return geometry.Env{Context: ctx, Threads: s.Threads, Kernels: kernel.Sets[index], Method: s.Geometry, Tolerance: s.Tolerance}
}

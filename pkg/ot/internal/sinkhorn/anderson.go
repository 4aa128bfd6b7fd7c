package sinkhorn

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

const (
	andersonMemory = 10    // 5 to 20 is usual (Walker and Ni 2011)
	stepRidge      = 1e-8  // relative to the step: bounds the extrapolation of a step that hardly changes
	diagonalRidge  = 1e-10 // relative to the Gram matrix: keeps its Cholesky factor finite
)

// An anderson extrapolates a fixed-point iteration (Anderson 1965): it moves to the combination
// of the last results whose steps cancel best, in the norm weighted by b.
type anderson struct {
	rootWeights                []float64
	result, step               []float64 // the last ones; the step is weighted
	resultChanges, stepChanges [andersonMemory][]float64
	gram                       [andersonMemory][andersonMemory]float64
	factor                     [andersonMemory * andersonMemory]float64
	coefficients               []float64 // of the last mix
	stepCount                  int
}

func newAnderson(b []float64) *anderson {
	m := len(b)
	buffer := make([]float64, 3*m+andersonMemory)
	a := &anderson{rootWeights: buffer[:m], result: buffer[m : 2*m], step: buffer[2*m : 3*m], coefficients: buffer[3*m:]}
	for j, w := range b {
		a.rootWeights[j] = math.Sqrt(w)
	}
	return a
}

func (a *anderson) resetHistory() {
	a.stepCount = 0
	a.coefficients = a.coefficients[:0]
}

// mixSteps sets next from the point x and its step, and reports whether it differs from their sum.
func (a *anderson) mixSteps(next, x, step []float64) bool {
	count, slot := min(a.stepCount, andersonMemory), max(a.stepCount-1, 0)%andersonMemory
	a.stepCount++
	if a.stepChanges[slot] == nil {
		buffer := make([]float64, 2*len(x))
		a.stepChanges[slot], a.resultChanges[slot] = buffer[:len(x)], buffer[len(x):]
	}
	stepChange, resultChange := a.stepChanges[slot], a.resultChanges[slot]
	for j, s := range step {
		next[j] = x[j] + s
		s *= a.rootWeights[j]
		stepChange[j], resultChange[j] = s-a.step[j], next[j]-a.result[j]
		a.step[j], a.result[j] = s, next[j]
	}
	a.coefficients = a.coefficients[:count]
	if count == 0 {
		return false
	}
	for k := range count {
		a.gram[k][slot] = floats.Dot(a.stepChanges[k], stepChange)
		a.gram[slot][k] = a.gram[k][slot]
		a.coefficients[k] = floats.Dot(a.stepChanges[k], a.step)
	}
	factor, ridge := a.factor[:], stepRidge*floats.Dot(a.step, a.step)
	for k := range count {
		copy(factor[k*andersonMemory:], a.gram[k][:count])
		factor[k*andersonMemory+k] += diagonalRidge*a.gram[k][k] + ridge
	}
	var lapack gonum.Implementation
	if !lapack.Dpotf2(blas.Lower, count, factor, andersonMemory) {
		a.resetHistory()
		return false
	}
	lapack.Dpotrs(blas.Lower, count, 1, factor, andersonMemory, a.coefficients, 1)
	for k, c := range a.coefficients {
		floats.AddScaled(next, -c, a.resultChanges[k])
	}
	return true
}

// getResidual sets dst to the part of the step that the last mix did not cancel.
func (a *anderson) getResidual(dst []float64) {
	copy(dst, a.step)
	for k, c := range a.coefficients {
		floats.AddScaled(dst, -c, a.stepChanges[k])
	}
	floats.Div(dst, a.rootWeights)
}

package ot

import (
	"errors"
	"fmt"
)

// ErrInput is wrapped by every error that is due to the measures or the settings.
var ErrInput = errors.New("bad input")

type inputError struct{ error }

func (inputError) Is(target error) bool { return target == ErrInput }

func newInputError(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

var (
	errMixedKinds = newInputError("one measure is a cloud and the other a grid; give both as the same kind")
	errNilContext = newInputError("the context is nil; pass context.Background()")
	errNoResult   = newInputError("the result is nil or has no potentials; use one that Solve returned for T, S, R or the plug-in")
)

// A ConvergenceError reports a solve that did not reach its tolerance.
type ConvergenceError struct {
	Step              // the last one
	Target, Tolerance float64
}

func (e *ConvergenceError) Error() string {
	return fmt.Sprintf("the solve from %s at λ = %.4g did not converge: after %d iterations it had a marginal error of %.2g at λ = %.4g, and the tolerance is %.2g; raise λ or the tolerance, or use the plug-in, which is exact",
		e.Stage, e.Target, e.Iteration, e.MarginalError, e.Lambda, e.Tolerance)
}

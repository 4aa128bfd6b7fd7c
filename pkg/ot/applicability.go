package ot

import (
	"errors"
	"fmt"
)

// ErrNotApplicable is wrapped by the error of a method that does not apply to valid measures, such as
// [Calibrated] on a grid. The text of that error is the reason. It also wraps [ErrInput].
var ErrNotApplicable = errors.New("not applicable")

type notApplicableError struct{ error }

func (notApplicableError) Is(target error) bool {
	return target == ErrNotApplicable || target == ErrInput
}

func newNotApplicableError(format string, args ...any) error {
	return notApplicableError{fmt.Errorf(format, args...)}
}

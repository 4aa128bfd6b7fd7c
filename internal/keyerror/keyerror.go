// Package keyerror attaches the name of a spec key to an error, so that the code that knows the
// source positions can report its line.
package keyerror

import "fmt"

// An Error is an invalid value of one key, such as "y" or "where.n". An empty Key stands for the
// enclosing table.
type Error struct {
	Key string
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error with a formatted message.
func Errorf(key, format string, args ...any) error {
	return &Error{key, fmt.Errorf(format, args...)}
}

// Wrap returns err as an *Error of the key, or nil if err is nil.
func Wrap(key string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{key, err}
}

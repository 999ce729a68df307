// Package usage marks the errors that the user fixes by changing the command or its input.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf is fmt.Errorf for a mistake in the command or its input.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Mark makes err such a mistake. It leaves nil as it is.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Is reports whether err is such a mistake.
func Is(err error) bool {
	_, ok := errors.AsType[mistake](err)
	return ok
}

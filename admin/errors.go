package admin

import (
	"errors"
	"fmt"
)

// Kinds of failure, for errors.Is. Their texts appear in no message.
var (
	// ErrNotFound means that what an operation names does not exist.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that an operation does not fit the state that it found.
	ErrConflict = errors.New("conflict")
	// ErrBusy means that there is too much work under way to take more.
	ErrBusy = errors.New("busy")
)

// Invalid is a wrong input. An error may join several.
type Invalid struct {
	Field string // spelled as its flag is, without the dashes; empty if no one field is at fault
	Err   error
}

func (e *Invalid) Error() string {
	if e.Field == "" {
		return e.Err.Error()
	}
	return e.Field + ": " + e.Err.Error()
}

func (e *Invalid) Unwrap() error { return e.Err }

// Each is errors.AsType, for every match among the errors that are joined.
func Each[T error](err error) (found []T) {
	switch e := err.(type) { //nolint:errorlint // This is the walk that errors.As does.
	case T:
		return []T{e}
	case interface{ Unwrap() error }:
		return Each[T](e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			found = append(found, Each[T](inner)...)
		}
	}
	return found
}

// Refused reports whether an operation failed for what was asked of it, and not for a fault on the way.
func Refused(err error) bool {
	_, wrong := errors.AsType[*Invalid](err)
	return wrong || errors.Is(err, ErrNotFound) || errors.Is(err, ErrConflict)
}

type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

func notFound(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), ErrNotFound}
}

func conflict(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), ErrConflict}
}

func invalid(field, format string, args ...any) error {
	return &Invalid{field, fmt.Errorf(format, args...)}
}

func noEndpoint(name string) error {
	return notFound("there is no endpoint %.140q: see `outbox-relay endpoints list`", name)
}

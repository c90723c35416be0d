// Package fault gives an error its kind where it happens, so that the APIs and
// the activities can each map kinds in one place.
package fault

import (
	"errors"
	"fmt"
)

// Kind classifies a failure. It is an error itself, so errors.Is(err, fault.NotFound) works.
type Kind string

// The kinds of failure.
const (
	Invalid      Kind = "invalid"      // the request or the data is wrong
	NotFound     Kind = "not found"    // no such node, port, run or rule
	Conflict     Kind = "conflict"     // a name or address is taken, or the state forbids it
	Locked       Kind = "locked"       // busy now, free later
	Unauthorized Kind = "unauthorized" // credentials are missing or wrong
	Forbidden    Kind = "forbidden"    // the caller may not do this
	Denied       Kind = "denied"       // a peer does not allow Muster to do this, whoever the caller is
	Unsupported  Kind = "unsupported"  // an API version out of range
	NotAllowed   Kind = "not allowed"  // a method that the API version lacks
	TooLarge     Kind = "too large"    // a body over its limit
	Unavailable  Kind = "unavailable"  // a peer does not answer
	Internal     Kind = "internal"     // anything that was given no kind
)

func (k Kind) Error() string { return string(k) }

// Errorf is fmt.Errorf with a kind. The kind's name is not part of the text.
func (k Kind) Errorf(format string, args ...any) error {
	return k.Wrap(fmt.Errorf(format, args...))
}

// Wrap gives err this kind, hiding any kind it had. It passes nil through.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &kindError{kind: k, cause: err}
}

// Retryable reports whether the same call may succeed if it is tried again.
func (k Kind) Retryable() bool {
	return k == Locked || k == Unavailable || k == Internal
}

// KindOf returns the outermost kind in err's chain, or Internal.
func KindOf(err error) Kind {
	var k *kindError
	if errors.As(err, &k) {
		return k.kind
	}
	return Internal
}

type kindError struct {
	kind  Kind
	cause error
}

func (e *kindError) Error() string        { return e.cause.Error() }
func (e *kindError) Unwrap() error        { return e.cause }
func (e *kindError) Is(target error) bool { return target == e.kind }

// ErrOurs marks trouble in Muster itself, such as a lost database or too much load. It says
// nothing about the node at hand, so it must never become that node's result.
var ErrOurs = errors.New("trouble in the service")

// Ours makes err Unavailable, and marks it with ErrOurs.
func Ours(err error) error { return Unavailable.Wrap(ours{err}) }

type ours struct{ error }

func (o ours) Unwrap() []error { return []error{o.error, ErrOurs} }

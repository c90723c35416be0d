package workflows

import (
	"errors"

	"muster/internal/run"

	"go.temporal.io/sdk/temporal"
)

// reason is an error in the operator's words, without Temporal's wrapping.
func reason(err error) string {
	var app *temporal.ApplicationError
	switch {
	case err == nil:
		return ""
	case errors.As(err, new(stepError)):
		return err.Error()
	case errors.As(err, &app):
		return app.Message()
	case temporal.IsTimeoutError(err):
		return run.NoWorkerText
	case temporal.IsCanceledError(err):
		return "it was cancelled"
	case temporal.IsTerminatedError(err):
		return "its Temporal workflow was terminated"
	}
	return err.Error()
}

// couldNot says what could not be done and why. It passes nil through.
func couldNot(action string, err error) error {
	if err == nil {
		return nil
	}
	return stepError{action: action, cause: err}
}

type stepError struct {
	action string
	cause  error
}

func (e stepError) Error() string { return "could not " + e.action + ": " + reason(e.cause) }
func (e stepError) Unwrap() error { return e.cause }

// timedOut reports whether a step ran out of time with no error of its own to show.
func timedOut(err error) bool {
	var app *temporal.ApplicationError
	return temporal.IsTimeoutError(err) && !errors.As(err, &app)
}

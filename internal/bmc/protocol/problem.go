package protocol

import "errors"

// Cause names what is wrong with a BMC, for `muster node check`. The values are public.
type Cause string

// The causes.
const (
	Settings       Cause = "settings"         // driver_info cannot work, or names the wrong address or system
	NoRoute        Cause = "no_route"         // the name does not resolve, or nothing answers there
	Certificate    Cause = "certificate"      // it is not trusted, or the BMC's TLS is too old
	Password       Cause = "password"         // it is wrong, locked, or has to be changed
	Privilege      Cause = "privilege"        // the account may not do enough
	Licence        Cause = "licence"          // the BMC wants one
	SeveralSystems Cause = "several_systems"  // and none is chosen
	NoBootOverride Cause = "no_boot_override" // the machine cannot be told to boot from the network
	NoVirtualMedia Cause = "no_virtual_media" // the node is to boot an ISO, and cannot
	SecureBoot     Cause = "secure_boot"      // it is on, so an unsigned boot loader will not start
	OtherCause     Cause = "other"
)

// Problem is something that would keep a machine from being inspected.
type Problem struct {
	Cause Cause `json:"cause"`
	// Message says what is wrong and what to do about it.
	Message string `json:"message"`
}

// Mark returns err with this cause attached. Its text and its kind stay as they are.
func (c Cause) Mark(err error) error { return causedError{error: err, cause: c} }

// Marks reports whether err has this cause attached.
func (c Cause) Marks(err error) bool { return err != nil && ProblemOf(err).Cause == c }

type causedError struct {
	error
	cause Cause
}

func (e causedError) Unwrap() error { return e.error }

// ProblemOf describes a driver's error.
func ProblemOf(err error) Problem {
	if marked, ok := errors.AsType[causedError](err); ok {
		return Problem{Cause: marked.cause, Message: err.Error()}
	}
	return Problem{Cause: OtherCause, Message: err.Error()}
}

// LeaveBootDevice is the advice that goes with NoBootOverride.
const LeaveBootDevice = "put the network first in the machine's boot order, and set the node's management_interface to noop"

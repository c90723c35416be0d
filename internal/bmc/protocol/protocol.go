// Package protocol is the contract between package bmc and its drivers, with the
// few helpers that every driver needs. It imports neither of them.
package protocol

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// The boot devices, by Ironic's names.
const (
	PXE   = "pxe"
	Disk  = "disk"
	CDROM = "cdrom"
	BIOS  = "bios"
)

// Endpoint is the address and the credentials of a BMC that has not been contacted yet.
type Endpoint interface {
	// Connect logs in. The context bounds only the login.
	Connect(ctx context.Context, settings config.BMC) (Session, error)
}

// Session is a login to one BMC. One goroutine uses it at a time.
//
// RequestPower and SetBootDevice must pass the fence of their context (package fence) at
// the last moment before they send, and again before they send once more.
type Session interface {
	// Power reads the power state.
	Power(ctx context.Context) (PowerReading, error)
	// RequestPower asks for a power state. It does not wait for the machine to reach it.
	// Reboot and SoftReboot restart a machine that is on, without switching it off.
	RequestPower(ctx context.Context, target node.PowerState) error
	// BootDevice reads the next boot device. It is "" if nothing overrides the boot order.
	BootDevice(ctx context.Context) (device string, persistent bool, err error)
	// SetBootDevice sets the device for the next boot, or for every boot if persistent is true.
	SetBootDevice(ctx context.Context, device string, persistent bool) error
	// Check says what would keep the machine from booting a ramdisk, without changing anything.
	Check(ctx context.Context) (model string, problems []Problem)
	// Logout ends the session as far as it can.
	Logout(ctx context.Context)
}

// MediaSession is a Session whose BMC may have virtual CD drives. Its writes pass the fence too.
type MediaSession interface {
	// InsertMedia empties the drives, puts the ISO at a URL into one, and waits until it shows.
	InsertMedia(ctx context.Context, url string) (slot string, err error)
	// BootFromMedia sets the virtual drive as the device of the next boot.
	BootFromMedia(ctx context.Context) error
	// EjectMedia ejects the ISOs with these file names, and reports whether there was any.
	EjectMedia(ctx context.Context, files []string) (held bool, err error)
}

// LocatorSession is a Session whose machine may have a locator light.
type LocatorSession interface {
	// Locator reads the light. It is "" if the machine has none.
	Locator(ctx context.Context) (node.LocatorState, error)
	// SetLocator switches the light.
	SetLocator(ctx context.Context, on bool) error
}

// PowerReading is what a BMC says about a machine's power.
type PowerReading struct {
	State node.PowerState
	// Changing is true while the machine is still on its way to State.
	Changing bool
}

func (r PowerReading) String() string {
	if r.Changing {
		return "a change to " + string(r.State)
	}
	return string(r.State)
}

// Close logs out with a timeout of its own, so that it works after the caller was cancelled.
func Close(session Session, settings config.BMC) {
	ctx, cancel := context.WithTimeout(context.Background(), settings.Timeout)
	defer cancel()
	session.Logout(ctx)
}

// LoginRefused is the error for wrong credentials. keyPrefix begins the driver's keys in driver_info.
func LoginRefused(address, keyPrefix string) error {
	return Password.Mark(fault.Unauthorized.Errorf(
		"the BMC at %s refused the user name or password; check %[2]s_username and %[2]s_password in driver_info", address, keyPrefix))
}

// DeviceNamed returns the boot device that a protocol calls name, or "" if there is none.
func DeviceNamed[Name comparable](namesByDevice map[string]Name, name Name) string {
	for device, candidate := range namesByDevice {
		if candidate == name {
			return device
		}
	}
	return ""
}

// ErrNonsense marks a reply that is not of the protocol. As a rule the address is wrong, but a BMC
// that is restarting answers so too.
var ErrNonsense = errors.New("the reply is nonsense")

// Nonsense returns a fault.Invalid that is marked with ErrNonsense.
func Nonsense(format string, args ...any) error {
	return fault.Invalid.Wrap(marked{error: fmt.Errorf(format, args...), mark: ErrNonsense})
}

// marked is an error in which errors.Is finds a mark that its text does not show.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

// Package bmc drives the power and the boot device of servers through their
// baseboard management controllers (BMCs). The drivers take Ironic's driver_info keys.
//
// To add a driver, write a package beside ipmi and redfish that implements
// protocol.Endpoint and protocol.Session, and list it in Drivers.
package bmc

import (
	"context"
	"strings"

	"muster/internal/bmc/ipmi"
	"muster/internal/bmc/protocol"
	"muster/internal/bmc/redfish"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// The boot devices, by Ironic's names.
const (
	PXE   = protocol.PXE
	Disk  = protocol.Disk
	CDROM = protocol.CDROM
	BIOS  = protocol.BIOS
)

// Driver is one way of talking to a BMC.
type Driver struct {
	Name        string
	Properties  map[string]string // driver_info key -> description
	BootDevices []string
	// ReadsHardware is true if Conn.ReadHardware works with this driver.
	ReadsHardware bool

	// locate reads driver_info, without any I/O.
	locate func(node.Node) (protocol.Endpoint, error)
}

// Drivers lists the drivers by name.
func Drivers() []Driver {
	devices := []string{PXE, Disk, CDROM, BIOS}
	return []Driver{
		{Name: "fake-hardware", Properties: fakeProperties, BootDevices: devices, locate: locateFake},
		{Name: "ipmi", Properties: ipmi.Properties, BootDevices: devices, locate: ipmi.Locate},
		{Name: "redfish", Properties: redfish.Properties, BootDevices: devices, ReadsHardware: true, locate: redfish.Locate},
	}
}

// Lookup finds a driver by its name.
func Lookup(name string) (Driver, error) {
	var known []string
	for _, d := range Drivers() {
		if d.Name == name {
			return d, nil
		}
		known = append(known, d.Name)
	}
	return Driver{}, fault.Invalid.Errorf("there is no driver %q; the drivers are %s", name, strings.Join(known, ", "))
}

// Validate checks the node's driver_info without contacting anything.
func (d Driver) Validate(n node.Node) error {
	_, err := d.locate(n)
	return fault.Invalid.Wrap(err)
}

// Connect logs in to the node's BMC. The context bounds only the login.
func (d Driver) Connect(ctx context.Context, settings config.BMC, n node.Node) (*Conn, error) {
	endpoint, err := d.locate(n)
	if err != nil {
		return nil, protocol.Settings.Mark(fault.Invalid.Wrap(err))
	}
	conn := &Conn{driver: d, settings: settings, leavesBootDevice: n.Text("management_interface") == "noop"}
	err = protocol.WhileBusy(ctx, settings, func() (err error) {
		conn.session, err = connectRecovering(ctx, endpoint, settings)
		return err
	})
	if err != nil {
		return nil, err
	}
	return conn, nil
}

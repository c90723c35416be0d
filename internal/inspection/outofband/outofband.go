// Package outofband reads BMCs and changes nothing on them: for the bmc method of inspection,
// and for `muster node check`. It reaches them itself, whichever registry holds their nodes.
package outofband

import (
	"context"
	"slices"
	"time"

	"muster/internal/bmc"
	"muster/internal/bmc/protocol"
	"muster/internal/bmc/redfish/tree"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// Reader logs in to BMCs.
type Reader struct {
	Settings config.BMC
	// Limit is how long reading one machine's hardware may take.
	Limit time.Duration
	// SecretsDir has the passwords that the registry does not show. It may be empty.
	SecretsDir string
	// ServesMedia is false if a node that asks for virtual media would boot from the network all the same.
	ServesMedia bool
	// SignedNetboot says that a boot from the network goes through the signed loaders.
	SignedNetboot bool
}

// CheckReadable returns fault.Invalid unless the node names a Redfish BMC. It contacts nothing.
func CheckReadable(n node.Node) error {
	_, err := hardwareDriver(n)
	return err
}

// hardwareDriver goes by driver_info, as Ironic has several drivers that speak Redfish, and as
// a node that is switched by IPMI may name its BMC's Redfish service too.
func hardwareDriver(n node.Node) (bmc.Driver, error) {
	if !hasKey(n, "redfish_address") {
		return bmc.Driver{}, fault.Invalid.Errorf("the bmc method reads Redfish, and node %s has no redfish_address in its driver_info; "+
			"add that, with redfish_username and redfish_password, or use the ramdisk method", n.Label())
	}
	return bmc.Lookup("redfish")
}

func hasKey(n node.Node, key string) bool {
	text, _ := n.DriverInfo[key].(string)
	return text != ""
}

// ReadHardware returns what a node's BMC tells of the machine.
func (r Reader) ReadHardware(ctx context.Context, n node.Node) (tree.Reading, error) {
	driver, err := hardwareDriver(n)
	if err != nil {
		return tree.Reading{}, err
	}
	n, err = r.withPassword(n, driver.Name)
	if err != nil {
		return tree.Reading{}, err
	}
	conn, err := driver.Connect(ctx, r.Settings, n)
	if err != nil {
		return tree.Reading{}, err
	}
	defer conn.Close()
	return conn.ReadHardware(ctx, r.Limit)
}

// Check finds what would keep a node's BMC from booting the machine for an inspection.
func (r Reader) Check(ctx context.Context, n node.Node) bmc.Checked {
	driver, err := powerDriver(n)
	if err == nil {
		n, err = r.withPassword(n, driver.Name)
	}
	if err != nil {
		return bmc.Checked{Problems: []protocol.Problem{protocol.ProblemOf(err)}}
	}
	if !r.ServesMedia {
		n = n.Clone()
		delete(n.Other, "boot_interface")
	}
	checked := driver.Check(ctx, r.Settings, n)
	if r.SignedNetboot {
		checked.Problems = slices.DeleteFunc(checked.Problems, func(p protocol.Problem) bool { return p.Cause == protocol.SecureBoot })
	}
	return checked
}

// powerDriver returns the node's driver. For one that only Ironic has, it returns ours that speaks the same protocol.
func powerDriver(n node.Node) (bmc.Driver, error) {
	if driver, err := bmc.Lookup(n.Driver); err == nil {
		return driver, nil
	}
	for _, name := range []string{"redfish", "ipmi"} {
		if hasKey(n, name+"_address") {
			return bmc.Lookup(name)
		}
	}
	err := fault.Invalid.Errorf("the driver %.64q cannot be checked, as driver_info has neither redfish_address nor ipmi_address", n.Driver)
	return bmc.Driver{}, protocol.Settings.Mark(err)
}

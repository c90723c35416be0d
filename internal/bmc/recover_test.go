package bmc

import (
	"context"
	"errors"
	"testing"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// brokenBMC logs in. Every other call panics, as its Session is nil.
type brokenBMC struct{ protocol.Session }

func (b brokenBMC) Connect(context.Context, config.BMC) (protocol.Session, error) { return b, nil }

func TestS27APanicInADriverIsTheNodesError(t *testing.T) {
	driver := Driver{BootDevices: []string{PXE}, locate: func(node.Node) (protocol.Endpoint, error) { return brokenBMC{}, nil }}
	conn, err := driver.Connect(t.Context(), config.Default().BMC, node.Node{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, powerErr := conn.Power(t.Context())
	_, _, bootErr := conn.BootDevice(t.Context())
	for _, err := range []error{powerErr, bootErr, conn.SetBootDevice(t.Context(), PXE, false), conn.session.RequestPower(t.Context(), node.PowerOn)} {
		if !errors.Is(err, fault.Invalid) {
			t.Errorf("got %v, want an error that is not retried", err)
		}
	}
}

package bmc_test

import (
	"context"
	"errors"
	"testing"

	"muster/internal/bmc"
	"muster/internal/node"
	"muster/internal/platform/fence"
	"muster/internal/sim"
)

// expectFenced checks that a driver changes nothing once the fence of its context refuses. The machine is off.
func expectFenced(t *testing.T, n node.Node) {
	t.Helper()
	errInService := errors.New("in service")
	conn, err := connect(t, patient, n)
	must(t, err)
	for name, write := range map[string]func(context.Context) error{
		"power":       func(ctx context.Context) error { return conn.EnsurePower(ctx, node.PowerOn) },
		"boot device": func(ctx context.Context) error { return conn.SetBootDevice(ctx, bmc.CDROM, false) },
	} {
		var state error
		err := fence.Guard(t.Context(), func(context.Context) error { return state }, func(ctx context.Context) error {
			state = errInService
			return write(ctx)
		})
		if !errors.Is(err, errInService) {
			t.Errorf("%s: %v", name, err)
		}
	}
	device, _, err := conn.BootDevice(t.Context())
	must(t, err)
	if device == bmc.CDROM {
		t.Error("the boot device was set")
	}
}

func TestS01RedfishSendsNoWriteThatTheFenceRefuses(t *testing.T) {
	fleet, err := sim.Start(sim.Options{Count: 1})
	must(t, err)
	defer fleet.Close()
	server := fleet.Servers()[0]
	expectFenced(t, server.Node())
	if writes := server.Writes(); len(writes) > 0 {
		t.Errorf("the BMC took %v", writes)
	}
}

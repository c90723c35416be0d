package bmc_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fence"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

const isoURL = "http://192.0.2.1/muster-a.iso"

func bootingISO(n node.Node) node.Node {
	n.Other = jsondoc.Object{"boot_interface": node.VirtualMedia}
	n.Properties = jsondoc.Object{"capabilities": "boot_mode:uefi"}
	return n
}

func TestVirtualMediaOnTheRecordedServers(t *testing.T) {
	const managers, insert = "/redfish/v1/Managers/", "/Actions/VirtualMedia.InsertMedia"
	for name, c := range map[string]struct{ write, target string }{
		"dell-r750-idrac9-v6":      {"POST " + systems + "System.Embedded.1/VirtualMedia/1" + insert, "Cd"},
		"hpe-dl385-gen10plus-ilo5": {"POST " + managers + "1/VirtualMedia/2" + insert, "Cd"},
		"hpe-dl360-gen12-ilo7":     {"POST " + managers + "1/VirtualMedia/2" + insert, "Cd"},
		"lenovo-sr670v2-xcc":       {"PATCH " + systems + "1/VirtualMedia/", "Cd"},
		"supermicro-sys-821ge":     {"POST " + managers + "1/VirtualMedia/VirtualMedia1" + insert, "UsbCd"},
		"gigabyte-h262-z63-ami":    {"POST " + managers + "Self/VirtualMedia/CD1" + insert, "Cd"},
		"nvidia-gb200-openbmc":     {"POST " + managers + "BMC_0/VirtualMedia/USB2" + insert, "Cd"},
	} {
		t.Run(name, func(t *testing.T) {
			recording := serveRecording(t, name)
			n := bootingISO(recording.node)
			wantProblems(t, n)
			conn, err := connect(t, patient, n)
			must(t, err)
			_, err = conn.InsertMedia(t.Context(), isoURL)
			must(t, errors.Join(err, conn.BootFromMedia(t.Context())))
			held, err := conn.EjectMedia(t.Context(), []string{"muster-a.iso"})
			must(t, err)

			var writes []string
			for _, write := range recording.recorded.Writes() {
				writes = append(writes, write.Method+" "+write.Path+" "+write.Body)
			}
			if !held || len(writes) != 3 || !strings.HasPrefix(writes[0], c.write) || strings.Contains(writes[0], "RDOC") ||
				!strings.Contains(writes[1], `Target":"`+c.target+`"`) {
				t.Errorf("held: %v; the writes are %q", held, writes)
			}
		})
	}
}

func TestTheCheckFindsRecordedServersWithoutVirtualMedia(t *testing.T) {
	for _, name := range []string{"supermicro-x10sdv", "openbmc-stock"} {
		wantProblems(t, bootingISO(serveRecording(t, name).node), protocol.NoVirtualMedia)
	}
}

func TestSecureBootIsNoProblemWithAnISO(t *testing.T) {
	server := oneSimulatedServer(t)
	server.EditHardware(func(h *sim.Hardware) { h.SecureBoot = true })
	wantProblems(t, server.Node(), protocol.SecureBoot)
	wantProblems(t, bootingISO(server.Node()))
}

func TestVirtualMediaPassesTheFence(t *testing.T) {
	server := oneSimulatedServer(t)
	server.SetQuirks(sim.Quirks{Vendor: "Dell", Media: sim.MediaQuirks{BootsAs: sim.FirstBootDevice}})
	conn, err := connect(t, patient, server.Node())
	must(t, err)
	expectRefused := func(write func(context.Context) error) {
		t.Helper()
		errInService := errors.New("in service")
		var state error
		err := fence.Guard(t.Context(), func(context.Context) error { return state }, func(ctx context.Context) error {
			state = errInService
			return write(ctx)
		})
		if !errors.Is(err, errInService) || len(server.Writes()) > 0 {
			t.Errorf("got %v, and the BMC took %v", err, server.Writes())
		}
	}
	expectRefused(conn.BootFromMedia)
	expectRefused(func(ctx context.Context) error {
		_, err := conn.InsertMedia(ctx, isoURL)
		return err
	})
	server.AttachDisc("CD", isoURL)
	expectRefused(func(ctx context.Context) error {
		_, err := conn.EjectMedia(ctx, []string{"muster-a.iso"})
		return err
	})
}

func oneSimulatedServer(t *testing.T) *sim.Server {
	fleet, err := sim.Start(sim.Options{Count: 1})
	must(t, err)
	t.Cleanup(fleet.Close)
	return fleet.Servers()[0]
}

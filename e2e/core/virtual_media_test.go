package core_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/boottest"
)

func TestVirtualMedia(t *testing.T) {
	d := StartDevIn(t, t.TempDir(), "--simulate", "1", "--set", "boot.dir="+boottest.Dir(t, ramdisk.X86_64))
	servers := d.Simulate(sim.Options{Count: 3})
	add := func(s Service, name string, server *sim.Server, mac string) {
		info := server.Node().DriverInfo
		s.CLI("node", "add", name, "--address", info["redfish_address"].(string), "--username", sim.Username, "--password", sim.Password,
			"--driver-info", "redfish_system_id="+info["redfish_system_id"].(string), "--boot", "virtual-media", "--mac", mac).OK(s.T)
	}

	parallel(t, d, "a server of the demonstration", func(t *testing.T, s Service) {
		Eventually(t, "its first inspection", func() bool { return strings.Contains(d.Output(), "Still serving") })
		s.CLI("node", "set", "sim-001", "--boot", "virtual-media", "--ramdisk-ip", "192.0.2.50/24").OK(t)
		s.CLI("inspect", "sim-001", "--wait").OK(t)
		want := []string{run.StepInsertMedia, run.StepFetchMedia, "power-off", run.StepEjectMedia, "finished"}
		var steps []string
		for _, event := range s.Timeline("sim-001").Events {
			if slices.Contains(want, event.Step) {
				steps = append(steps, event.Step)
			}
		}
		equal(t, "steps", strings.Join(steps, " "), strings.Join(want, " "))

		s.CLI("node", "set", "sim-001", "--boot", "pxe").OK(t)
		n := s.Node("sim-001")
		if n.UsesVirtualMedia() || n.DriverInfo[node.RamdiskIPKey] != nil {
			t.Errorf("after --boot pxe: %+v", n)
		}
		for want, flags := range map[string][]string{
			"use pxe or virtual-media":    {"--boot", "floppy"},
			"needs the boot_interface":    {"--ramdisk-ip", "192.0.2.50/24"},
			"write it like 192.0.2.50/24": {"--boot", "virtual-media", "--ramdisk-ip", "192.0.2.50"},
		} {
			Contains(t, s.CLI(append([]string{"node", "set", "sim-001"}, flags...)...).Stderr, want)
		}
	})

	parallel(t, d, "a node without ports", func(t *testing.T, s Service) {
		server := servers[1]
		add(s, "portless", server, "")
		s.CLI("node", "check", "portless").OK(t)
		s.CLI("inspect", "portless")
		s.Await("portless", run.Finished)
		equal(t, "discs", len(server.Discs()), 0)
		equal(t, "network boots", server.Boots(), 0)
		url := server.BootedDiscs()[0]
		Expect(t, http.StatusNotFound, http.MethodGet, url, nil)

		token := strings.TrimSuffix(url[strings.LastIndex(url, "-")+1:], ".iso")
		history := History(t, Temporal(t, d.Temporal), s.Timeline("portless").WorkflowID).String()
		if strings.Contains(history+d.Output()+s.CLI("timeline", "portless").OK(t), token) {
			t.Error("the ISO's name is in the workflow's history, the log or the timeline")
		}
	})

	parallel(t, d, "superseded and then deleted", func(t *testing.T, s Service) {
		server := servers[2]
		add(s, "hung", server, server.Ports()[0].Address)
		waiting(s, server, "hung")
		first := slices.Collect(maps.Values(server.Discs()))
		equal(t, "discs", len(first), 1)
		Expect(t, http.StatusOK, http.MethodHead, first[0], nil)

		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/hung?manage_boot=false", nil)
		s.CLI("node", "delete", "hung").OK(t)
		equal(t, "discs", len(server.Discs()), 0)
		equal(t, "power", server.Power(), node.PowerOff)
	})
}

package outofband_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/inspection/outofband"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/sim"
)

// hiddenNode is a simulated server as Ironic shows it.
func hiddenNode(t *testing.T) node.Node {
	fleet, err := sim.Start(sim.Options{Count: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fleet.Close)
	n := fleet.Servers()[0].Node()
	n.UUID = "00000000-0000-4000-8000-000000000001"
	n.Driver = "idrac"
	n.DriverInfo["redfish_password"] = secret.Masked
	return n
}

func readerWith(t *testing.T, files map[string]string) outofband.Reader {
	reader := outofband.Reader{Settings: config.Default().BMC, Limit: time.Minute}
	if files != nil {
		reader.SecretsDir = t.TempDir()
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(reader.SecretsDir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return reader
}

func TestAHiddenPasswordComesFromTheMostParticularFile(t *testing.T) {
	n := hiddenNode(t)
	names := []string{"bmc-node-" + n.UUID, "bmc-node-sim-001", "bmc-user-admin", "bmc"}
	for i, name := range names {
		files := map[string]string{name: sim.Password + "\r\n"}
		for _, later := range names[i+1:] {
			files[later] = "wrong"
		}
		reader := readerWith(t, files)
		if _, err := reader.ReadHardware(t.Context(), n); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if problems := reader.Check(t.Context(), n).Problems; len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		}
	}
	if n.DriverInfo["redfish_password"] != secret.Masked {
		t.Error("the caller's node was given the password")
	}
}

func TestWithoutAPasswordItSaysWhereToPutOne(t *testing.T) {
	n := hiddenNode(t)
	for want, files := range map[string]map[string]string{"set policies.secrets_dir": nil, "has none of the files": {"other": sim.Password}} {
		reader := readerWith(t, files)
		_, err := reader.ReadHardware(t.Context(), n)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "bmc-node-sim-001, bmc-user-admin, bmc") {
			t.Errorf("got %v, want %q with the files", err, want)
		}
		if problems := reader.Check(t.Context(), n).Problems; len(problems) != 1 || problems[0].Cause != protocol.Password {
			t.Errorf("problems: %v", problems)
		}
	}
}

func TestAUserNameCannotNameAnotherSecret(t *testing.T) {
	n := hiddenNode(t)
	n.DriverInfo["redfish_username"] = "x/../other"
	_, err := readerWith(t, map[string]string{"other": sim.Password}).ReadHardware(t.Context(), n)
	if err == nil || !strings.Contains(err.Error(), "has none of the files") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyARedfishBMCCanBeRead(t *testing.T) {
	n := node.Node{Name: "n1", Driver: "ipmi", DriverInfo: jsondoc.Object{"ipmi_address": "192.0.2.1"}}
	if err := outofband.CheckReadable(n); err == nil || !strings.Contains(err.Error(), "n1 has no redfish_address") {
		t.Errorf("got %v", err)
	}
	n.DriverInfo["redfish_address"] = "https://192.0.2.1"
	if err := outofband.CheckReadable(n); err != nil {
		t.Error(err)
	}
}

func TestSecureBootIsAProblemOnlyForAnUnsignedLoader(t *testing.T) {
	fleet, err := sim.Start(sim.Options{Count: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer fleet.Close()
	server := fleet.Servers()[0]
	server.EditHardware(func(h *sim.Hardware) { h.SecureBoot = true })
	for _, c := range []struct {
		bootInterface              string
		servesMedia, signedNetboot bool
		problems                   int
	}{
		{servesMedia: true, problems: 1},
		{signedNetboot: true},
		{bootInterface: node.VirtualMedia, servesMedia: true},
		{bootInterface: node.VirtualMedia, problems: 1},
	} {
		n := server.Node()
		n.Other = jsondoc.Object{"boot_interface": c.bootInterface}
		reader := outofband.Reader{Settings: config.Default().BMC, ServesMedia: c.servesMedia, SignedNetboot: c.signedNetboot}
		if got := reader.Check(t.Context(), n).Problems; len(got) != c.problems {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

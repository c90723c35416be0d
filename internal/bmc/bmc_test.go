package bmc_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

var (
	patient = config.BMC{Timeout: 30 * time.Second, PowerTimeout: time.Minute}
	hasty   = config.BMC{Timeout: 500 * time.Millisecond, PowerTimeout: 300 * time.Millisecond}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func with(n node.Node, info jsondoc.Object) node.Node {
	n = n.Clone()
	maps.Copy(n.DriverInfo, info)
	return n
}

func connect(t *testing.T, settings config.BMC, n node.Node) (*bmc.Conn, error) {
	t.Helper()
	driver, err := bmc.Lookup(n.Driver)
	must(t, err)
	conn, err := driver.Connect(t.Context(), settings, n)
	if err == nil {
		t.Cleanup(conn.Close)
	}
	return conn, err
}

func readPower(t *testing.T, settings config.BMC, n node.Node) error {
	t.Helper()
	conn, err := connect(t, settings, n)
	if err == nil {
		_, err = conn.Power(t.Context())
	}
	return err
}

// wantFault also checks that no password shows; those of these tests all hold "secret".
func wantFault(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v (%s), want %s with %q and no password", err, fault.KindOf(err), kind, text)
	}
}

// exercise is what every driver must be able to do.
func exercise(t *testing.T, n node.Node) {
	t.Helper()
	conn, err := connect(t, patient, n)
	must(t, err)
	defer conn.Close()
	for _, want := range []string{bmc.CDROM, bmc.PXE} {
		must(t, conn.SetBootDevice(t.Context(), want, false))
		if got, persistent, err := conn.BootDevice(t.Context()); got != want || persistent || err != nil {
			t.Errorf("BootDevice = %q, %t, %v; want %q once", got, persistent, err, want)
		}
	}
	for _, target := range []node.PowerState{node.PowerOn, node.PowerOn, node.SoftPowerOff, node.PowerOn, node.PowerOff, node.PowerOff} {
		must(t, conn.EnsurePower(t.Context(), target))
		if got, err := conn.Power(t.Context()); err != nil || (got == node.PowerOn) != (target == node.PowerOn) {
			t.Errorf("after %s, Power = %q, %v", target, got, err)
		}
	}
	wantFault(t, conn.SetBootDevice(t.Context(), "tape", false), fault.Invalid, "pxe, disk")
	wantFault(t, conn.EnsurePower(t.Context(), node.Reboot), fault.Invalid, "rebooting")
}

func TestFakeHardware(t *testing.T) { exercise(t, node.Node{Driver: "fake-hardware"}) }

func TestUnknownDriver(t *testing.T) {
	_, err := bmc.Lookup("ilo")
	wantFault(t, err, fault.Invalid, "fake-hardware, ipmi, redfish")
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		ok    bool
	}{
		{"redfish_address", "bmc.example", true},
		{"redfish_address", "2001:db8::12", true},
		{"redfish_address", "https://[2001:db8::12]:8443/redfish/v1", true},
		{"redfish_address", nil, false},
		{"redfish_address", "ftp://bmc.example", false},
		{"redfish_address", "https://admin:secret@bmc.example", false},
		{"redfish_address", "https://admin:secret%@bmc.example", false},
		{"redfish_address", "admin:secret@bmc.example", false},
		{"redfish_address", "admin:12/secret@bmc.example", false},
		{"redfish_verify_ca", false, true},
		{"redfish_verify_ca", "False", true},
		{"redfish_verify_ca", "ca.pem", false},
		{"redfish_auth_type", "Basic", true},
		{"redfish_auth_type", "digest", false},
		{"redfish_password", []any{"secret"}, false},
		{"ipmi_address", "2001:db8::12", true},
		{"ipmi_address", "192.0.2.1:623", false},
		{"ipmi_address", " ", false},
		{"ipmi_port", jsondoc.Int(6230), true},
		{"ipmi_port", "70000", false},
		{"ipmi_password", strings.Repeat("secret", 4), false},
		{"ipmi_priv_level", "root", false},
		{"ipmi_cipher_suite", jsondoc.Int(17), true},
		{"ipmi_cipher_suite", "0", false},
		{"ipmi_bridging", "no", true},
		{"ipmi_bridging", "triple", false},
		{"ipmi_cipher_suite", "4", false},
		{"ipmi_hex_kg_key", "0xA1b2", true},
		{"ipmi_hex_kg_key", "secret", false},
		{"ipmi_hex_kg_key", "abc", false},
		{"ipmi_hex_kg_key", strings.Repeat("ab", 21), false},
		{"redfish_tls_minimum_version", json.Number("1.1"), true},
		{"redfish_tls_minimum_version", "SSLv3", false},
		{"redfish_tls_ciphers", "DEFAULT:AES128-SHA:DES-CBC3-SHA:ECDHE-RSA-CHACHA20-POLY1305,TLS_RSA_WITH_AES_256_GCM_SHA384", true},
		{"redfish_tls_ciphers", "HIGH:!aNULL", false},
	} {
		name, _, _ := strings.Cut(c.key, "_")
		driver, err := bmc.Lookup(name)
		must(t, err)
		info := jsondoc.Object{name + "_address": "192.0.2.1", c.key: c.value}
		if err := driver.Validate(node.Node{DriverInfo: info}); !c.ok {
			wantFault(t, err, fault.Invalid, "driver_info."+c.key)
		} else if err != nil {
			t.Errorf("%s=%v: %v", c.key, c.value, err)
		}
	}
}

//go:build linux

package bmc_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/lab"
)

func TestMain(m *testing.M) {
	lab.Isolate()
	m.Run()
}

func TestIPMI(t *testing.T) {
	server := lab.StartBMC(t, 1)
	for name, info := range map[string]jsondoc.Object{
		"defaults":    nil,
		"IPv6":        {"ipmi_address": "::1"},
		"version 1.5": {"ipmi_protocol_version": "1.5"},
	} {
		t.Run(name, func(t *testing.T) { exercise(t, with(server.Node, info)) })
	}

	conn, err := connect(t, patient, server.Node)
	must(t, err)
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
	if !server.IsOn() {
		t.Error("the machine is off")
	}
}

func TestIPMIRestart(t *testing.T) {
	server := lab.StartBMC(t, 1)
	conn, err := connect(t, patient, server.Node)
	must(t, err)
	for resets := range 2 { // The first only switches the machine on.
		must(t, conn.Restart(t.Context(), node.Reboot))
		if !server.IsOn() || server.Resets() != resets {
			t.Errorf("on: %v, resets: %d, want %d", server.IsOn(), server.Resets(), resets)
		}
	}
	if err := conn.Restart(t.Context(), node.SoftReboot); !errors.Is(err, fault.Invalid) {
		t.Errorf("a soft reboot: got %v, want a refusal", err)
	}
}

func TestIPMIRefusals(t *testing.T) {
	server := lab.StartBMC(t, 1)
	const login = "refused the user name or password; check ipmi_username and ipmi_password"
	for name, c := range map[string]struct {
		info jsondoc.Object
		kind fault.Kind
		text string
	}{
		"password":         {jsondoc.Object{"ipmi_password": "wrong-secret"}, fault.Unauthorized, login},
		"user name":        {jsondoc.Object{"ipmi_username": "nobody"}, fault.Unauthorized, login},
		"user name in 1.5": {jsondoc.Object{"ipmi_username": "nobody", "ipmi_protocol_version": "1.5"}, fault.Unauthorized, login},
		"read only":        {jsondoc.Object{"ipmi_username": "viewer", "ipmi_priv_level": "USER"}, fault.Unauthorized, "does not let this account power on"},
		"cipher suite":     {jsondoc.Object{"ipmi_cipher_suite": "17"}, fault.Invalid, "refused the cipher suite"},
		"closed port":      {jsondoc.Object{"ipmi_port": "6239"}, fault.Unavailable, "did not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			conn, err := connect(t, patient, with(server.Node, c.info))
			if err == nil {
				err = conn.EnsurePower(t.Context(), node.PowerOn)
			}
			wantFault(t, err, c.kind, c.text)
		})
	}
}

func TestIPMISilence(t *testing.T) {
	server := lab.StartBMC(t, 1)
	server.Silence()
	wantFault(t, readPower(t, hasty, server.Node), fault.Unavailable, "did not answer")
}

func TestS01IPMISendsNoWriteThatTheFenceRefuses(t *testing.T) {
	server := lab.StartBMC(t, 1)
	expectFenced(t, server.Node)
	if server.IsOn() {
		t.Error("the machine is on")
	}
}

func TestIPMIWithEachCipherSuiteOfTheSimulator(t *testing.T) {
	for i, suite := range []string{"1", "2", "3", "6", "7", "8", "11", "12"} {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			server := lab.StartBMC(t, i+1)
			n := with(server.Node, jsondoc.Object{"ipmi_cipher_suite": suite})
			exercise(t, n)
			wantFault(t, readPower(t, patient, with(n, jsondoc.Object{"ipmi_password": "wrong-secret"})), fault.Unauthorized, "password")
		})
	}
}

func TestIPMIKgKey(t *testing.T) {
	key := hex.EncodeToString([]byte("kg-secret-of-bmc"))
	// ipmi_sim demands a key of 16 bytes, and then reads 20. The zeros are what it finds past the end.
	server := lab.StartBMC(t, 1, "bmc_key "+key+" 00000000")
	exercise(t, with(server.Node, jsondoc.Object{"ipmi_hex_kg_key": key}))
	for _, wrong := range []any{nil, "0123"} {
		wantFault(t, readPower(t, patient, with(server.Node, jsondoc.Object{"ipmi_hex_kg_key": wrong})), fault.Unauthorized, "ipmi_hex_kg_key")
	}
	wantFault(t, readPower(t, patient, with(server.Node, jsondoc.Object{"ipmi_hex_kg_key": key, "ipmi_protocol_version": "1.5"})),
		fault.Invalid, "needs ipmi_protocol_version 2.0")

	shown, err := json.Marshal(with(server.Node, jsondoc.Object{"ipmi_hex_kg_key": key}).MaskedDocument())
	must(t, err)
	if strings.Contains(string(shown), key) {
		t.Errorf("the key shows in %s", shown)
	}
}

func TestIPMIPrivilegeLevel(t *testing.T) {
	server := lab.StartBMC(t, 1)
	operator := with(server.Node, jsondoc.Object{"ipmi_username": "operator"})
	for _, version := range []string{"2.0", "1.5"} {
		exercise(t, with(operator, jsondoc.Object{"ipmi_priv_level": "OPERATOR", "ipmi_protocol_version": version}))
	}
	// ipmi_sim holds a user to their limit only in version 1.5.
	wantFault(t, readPower(t, patient, with(operator, jsondoc.Object{"ipmi_protocol_version": "1.5"})), fault.Unauthorized, "refused the privilege level")
}

func TestIPMIBridgingSwitchesTheBladeAndNotItsChassis(t *testing.T) {
	server := lab.StartBMC(t, 1)
	blade := with(server.Node, jsondoc.Object{"ipmi_bridging": "single", "ipmi_target_channel": jsondoc.Int(0), "ipmi_target_address": "0x82"})
	exercise(t, blade)
	conn, err := connect(t, patient, blade)
	must(t, err)
	must(t, conn.EnsurePower(t.Context(), node.PowerOn))
	if !server.BladeIsOn() || server.IsOn() {
		t.Errorf("the blade is on: %t; its chassis is on: %t", server.BladeIsOn(), server.IsOn())
	}

	wantFault(t, readPower(t, patient, with(blade, jsondoc.Object{"ipmi_target_address": "0x84"})), fault.Unavailable, "could not pass on")
	for want, info := range map[string]jsondoc.Object{
		"ipmi_target_address is missing":  {"ipmi_target_address": nil},
		"ipmi_target_channel is \"16\"":   {"ipmi_target_channel": "16"},
		"ipmi_transit_channel is missing": {"ipmi_bridging": "dual"},
		"needs ipmi_protocol_version 2.0": {"ipmi_protocol_version": "1.5"},
	} {
		wantFault(t, readPower(t, patient, with(blade, info)), fault.Invalid, want)
	}
}

func TestIPMILeavesNoSessionOpen(t *testing.T) {
	server := lab.StartBMC(t, 1)
	wrongPassword := with(server.Node, jsondoc.Object{"ipmi_password": "wrong-secret"})
	for range 70 { // ipmi_sim has room for 63
		wantProblems(t, server.Node)
		wantProblems(t, wrongPassword, protocol.Password)
	}
}

func TestCheckOfIPMI(t *testing.T) {
	server := lab.StartBMC(t, 1)
	if checked := wantProblems(t, server.Node); checked.Power != node.PowerOff {
		t.Errorf("the power is %q", checked.Power)
	}
	wantProblems(t, with(server.Node, jsondoc.Object{"ipmi_address": nil}), protocol.Settings)
	wantProblems(t, with(server.Node, jsondoc.Object{"ipmi_cipher_suite": "17"}), protocol.Settings)
	wantProblems(t, with(server.Node, jsondoc.Object{"ipmi_port": "6239"}), protocol.NoRoute)
	wantProblems(t, with(server.Node, jsondoc.Object{"ipmi_hex_kg_key": "01"}), protocol.Password)
	wantProblems(t, with(server.Node, jsondoc.Object{"ipmi_username": "viewer", "ipmi_priv_level": "USER"}), protocol.Privilege)
}

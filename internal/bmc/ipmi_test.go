//go:build linux

package bmc_test

import (
	"testing"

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

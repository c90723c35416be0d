package bmc_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

// checkCase is a simulated BMC with one thing wrong, and what a check must say of it.
type checkCase struct {
	servers int // behind the BMC; 0 means 1
	quirks  sim.Quirks
	service sim.ServiceQuirks
	tls     *tls.Config       // nil for plain HTTP
	replies map[string]string // by path, in place of the simulator's
	stopped bool              // nothing listens at its address

	info jsondoc.Object // more driver_info
	noop bool           // the node's management_interface

	cause  protocol.Cause // "" if all is well
	advice string
}

func forbidding(messageID string) sim.ServiceQuirks {
	return sim.ServiceQuirks{Forbidden: sim.Refusal{Status: http.StatusForbidden, MessageID: messageID}}
}

// accountWithRole is a service root that leads to our account. It offers no sessions.
func accountWithRole(role string) map[string]string {
	return map[string]string{
		"/redfish/v1/": `{"AccountService": {"@odata.id": "/accounts"}}`,
		"/accounts":    `{"Accounts": {"@odata.id": "/all"}}`,
		"/all":         `{"Members": [{"@odata.id": "/other"}, {"@odata.id": "/ours"}]}`,
		"/other":       `{"UserName": "guest", "RoleId": "NoAccess"}`,
		"/ours":        `{"UserName": "` + sim.Username + `", "RoleId": "` + role + `"}`,
	}
}

func TestCheckOfRedfish(t *testing.T) {
	const system = "/redfish/v1/Systems/sim-001"
	for name, c := range map[string]checkCase{
		"all is well": {},
		"no address":  {info: jsondoc.Object{"redfish_address": nil}, cause: protocol.Settings, advice: "redfish_address is missing"},
		"another system": {
			info:  jsondoc.Object{"redfish_system_id": "1"},
			cause: protocol.Settings, advice: "check driver_info.redfish_system_id",
		},
		"no route":                 {stopped: true, cause: protocol.NoRoute, advice: "connection refused"},
		"an untrusted certificate": {tls: &tls.Config{}, cause: protocol.Certificate, advice: "set driver_info.redfish_verify_ca"},
		"old TLS": {
			tls:   &tls.Config{MinVersion: tls.VersionTLS11, MaxVersion: tls.VersionTLS11},
			cause: protocol.Certificate, advice: "lower driver_info.redfish_tls_minimum_version",
		},
		"a wrong password": {
			info:  jsondoc.Object{"redfish_password": "wrong-secret"},
			cause: protocol.Password, advice: "check redfish_username and redfish_password",
		},
		"a password to change": {
			service: forbidding("Base.1.8.PasswordChangeRequired"),
			cause:   protocol.Password, advice: "PasswordChangeRequired; change the password on the BMC",
		},
		"an account that may only read": {replies: accountWithRole("ReadOnly"), cause: protocol.Privilege, advice: "give it the role Operator"},
		"an operator's account":         {replies: accountWithRole("Operator")},
		"a licence": {
			service: forbidding("SMC.1.0.OemLicenseNotPassed"),
			cause:   protocol.Licence, advice: "OemLicenseNotPassed; install the licence",
		},
		"several systems":          {servers: 2, cause: protocol.SeveralSystems, advice: "redfish_system_id, such as " + system},
		"a host and its GPU board": {service: sim.ServiceQuirks{GPUBoard: true}},
		"no boot override":         {quirks: sim.Quirks{NoOverride: true}, cause: protocol.NoBootOverride, advice: "management_interface to noop"},
		"no boot override is used": {quirks: sim.Quirks{NoOverride: true}, noop: true},
		"an override without the network": {
			replies: map[string]string{system: `{"PowerState": "Off", "Boot": {"BootSourceOverrideTarget@Redfish.AllowableValues": ["Hdd", "Cd"]}}`},
			cause:   protocol.NoBootOverride, advice: "only from Hdd, Cd",
		},
		"Secure Boot on": {
			replies: map[string]string{system + "/SecureBoot": `{"SecureBootEnable": true}`},
			cause:   protocol.SecureBoot, advice: "turn it off, or serve signed ones",
		},
	} {
		t.Run(name, c.run)
	}
}

func (c checkCase) run(t *testing.T) {
	fleet, server := simulate(t, max(c.servers, 1))
	server.SetQuirks(c.quirks)
	n := with(server.Node(), jsondoc.Object{"redfish_address": c.serve(t, fleet), "redfish_system_id": nil})
	n = with(n, c.info)
	if c.noop {
		n.Other = jsondoc.Object{"management_interface": "noop"}
	}

	if c.cause == "" {
		checked := wantProblems(t, n)
		if checked.Power != node.PowerOff || checked.Model != "SIM-C100 Compute" {
			t.Errorf("got %+v, want the power and the model", checked)
		}
	} else {
		message := wantProblems(t, n, c.cause).Problems[0].Message
		if !strings.Contains(message, c.advice) || strings.Contains(message, "secret") {
			t.Errorf("got %q, want %q and no password", message, c.advice)
		}
	}
	if writes, open := server.Writes(), fleet.OpenSessions(); len(writes) > 0 || open > 0 {
		t.Errorf("the check wrote %v, and left %d sessions open", writes, open)
	}
}

// serve returns the BMC's URL.
func (c checkCase) serve(t *testing.T, fleet *sim.Fleet) string {
	simulated := fleet.Front(c.service)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := c.replies[r.URL.Path]; ok {
			answer(http.StatusOK, body)(w, r)
			return
		}
		simulated.ServeHTTP(w, r)
	}))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	if c.tls == nil {
		front.Start()
	} else {
		front.TLS = c.tls
		front.StartTLS()
	}
	t.Cleanup(front.Close)
	if c.stopped {
		front.Close()
	}
	return front.URL
}

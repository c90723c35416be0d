package builtin_test

import (
	"crypto/tls"
	"net/http"
	"testing"
	"time"

	"muster/internal/config"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

func TestVendorsThatMindHeaders(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"compression changes the ETag": {quirks: sim.Quirks{ETag: sim.ETagInHeader}, service: sim.ServiceQuirks{Gzip: true}, patches: 1},
		"Accept-Encoding is refused":   {service: sim.ServiceQuirks{RefusesEncoding: true}},
		"OData-Version is needed":      {service: sim.ServiceQuirks{NeedsODataVersion: true}},
	})
}

func TestVendorsWithSeveralSystems(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"a GPU board":          {service: sim.ServiceQuirks{GPUBoard: true}},
		"two hosts":            {servers: 2, failure: "manages 2 systems; name one in driver_info.redfish_system_id"},
		"two hosts, one named": {servers: 2, info: jsondoc.Object{"redfish_system_id": "sim-001"}},
	})
}

func TestVendorsWithOtherFormsOfMessage(t *testing.T) {
	const id = "Vendor.1.0.BootLocked"
	runVendorCases(t, map[string]vendorCase{
		"only an ID": {
			quirks:  sim.Quirks{OverrideRefusal: sim.Refusal{Status: http.StatusBadRequest, MessageID: id}},
			failure: "HTTP 400: " + id,
		},
		"one object": {
			quirks:  sim.Quirks{OverrideRefusal: sim.Refusal{Status: http.StatusBadRequest, MessageID: id, Message: "It is locked.", AsObject: true}},
			failure: "HTTP 400: " + id + ": It is locked.",
		},
	})
}

func TestVendorsThatForbidForOtherReasons(t *testing.T) {
	forbidding := func(id, message string) vendorCase {
		refusal := sim.Refusal{Status: http.StatusForbidden, MessageID: id, Message: message}
		return vendorCase{service: sim.ServiceQuirks{Forbidden: refusal}, failure: "HTTP 403: " + id + ": " + message}
	}
	runVendorCases(t, map[string]vendorCase{
		"a password to change": forbidding("Base.1.8.PasswordChangeRequired", "Change it first."),
		"a licence":            forbidding("SMC.1.0.OemLicenseNotPassed", "Not licensed."),
		"a role":               forbidding("Base.1.8.InsufficientPrivilege", "Not for you."),
	})
}

func TestVendorsThatResetReusedConnections(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"before acting": {service: sim.ServiceQuirks{DropsReusedConnections: true}, patches: 1},
		"after acting":  {service: sim.ServiceQuirks{DropsReusedConnections: true, ActsBeforeDropping: true}},
	})
}

func TestAPowerOnWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	r := newVendorRig(t, vendorCase{service: sim.ServiceQuirks{DropsReusedConnections: true, ActsBeforeDropping: true}})
	must(t, r.boot(t))
	equal(t, "power-ons sent", r.countWrites("On"), 1)
}

func TestVendorsThatAreSlowAndHaveFewSessions(t *testing.T) {
	if limit := config.Default().BMC.Timeout; limit < time.Minute {
		t.Errorf("bmc.timeout is %s, and a reply may take a minute", limit)
	}
	onlySessions := jsondoc.Object{"redfish_auth_type": "session"}
	runVendorCases(t, map[string]vendorCase{
		"one slot":    {service: sim.ServiceQuirks{SessionSlots: 1, Latency: 20 * time.Millisecond}, info: onlySessions},
		"no Location": {service: sim.ServiceQuirks{SessionSlots: 1, NoLocation: true}, info: onlySessions},
	})
}

func TestVendorsWithOldTLS(t *testing.T) {
	onlyRSA := func() *tls.Config {
		return &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_256_GCM_SHA384}}
	}
	only11 := func() *tls.Config { return &tls.Config{MinVersion: tls.VersionTLS11, MaxVersion: tls.VersionTLS11} }
	runVendorCases(t, map[string]vendorCase{
		"RSA key exchange, not chosen": {tls: onlyRSA(), failure: "set driver_info.redfish_tls_ciphers to ALL"},
		"RSA key exchange, by ALL":     {tls: onlyRSA(), info: jsondoc.Object{"redfish_tls_ciphers": "ALL"}},
		"RSA key exchange, by name":    {tls: onlyRSA(), info: jsondoc.Object{"redfish_tls_ciphers": "AES256-GCM-SHA384"}},
		"TLS 1.1, not chosen":          {tls: only11(), failure: "lower driver_info.redfish_tls_minimum_version"},
		"TLS 1.1, chosen":              {tls: only11(), info: jsondoc.Object{"redfish_tls_minimum_version": "1.1"}},
	})
}

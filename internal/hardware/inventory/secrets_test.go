package inventory_test

import (
	"testing"

	"muster/internal/hardware/inventory"
)

func TestF22SecretsAreMaskedInExports(t *testing.T) {
	for body, want := range map[string]string{
		`{"data": [["system", "kernel", "cmdline", "a rootpwd=\"$6$x\" b"]], "n": 1.0}`:   `{"data": [["system", "kernel", "cmdline", "a rootpwd=****** b"]], "n": 1.0}`,
		`{"data": [["ipmi","lan","snmp-community-string", "public"], ["a","b","c","d"]]}`: `{"data": [["ipmi","lan","snmp-community-string", "******"], ["a","b","c","d"]]}`,
		`{"bmc": {"Password" : 1234, "tokens": ["a", "b"], "secret": null}}`:              `{"bmc": {"Password" : "******", "tokens": "******", "secret": null}}`,
		`{"url": "http:\/\/u:p@h", "x": "token\u003dabc"}`:                                `{"url": "http://u:******@h", "x": "token=******"}`,
	} {
		equal(t, want, string(inventory.MaskSecrets([]byte(body))))
	}
	const harmless = ` { "b":1.0,"a": "\u00e9=\/", "x": {"a": 1, "b": 2, "c": "password", "d": 4}, "flags": ["a", "b", "token"] } `
	equal(t, harmless, string(inventory.MaskSecrets([]byte(harmless))))
}

package secret_test

import (
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

func TestS29ThePasswordInAnAddressIsMasked(t *testing.T) {
	for address, want := range map[string]string{
		"admin:hunter2@bmc.example":              "admin:******@bmc.example",
		"//admin:hunter2@bmc.example:443":        "//admin:******@bmc.example:443",
		"https://admin:hun/t@er 2@bmc.example/a": "https://admin:******@bmc.example/a",
		"ad@min:hunter2@[2001:db8::1]":           "ad@min:******@[2001:db8::1]",
		"https://admin@bmc.example:443":          "https://admin@bmc.example:443",
		"2001:db8::1":                            "2001:db8::1",
	} {
		for _, key := range []string{"redfish_address", "ipmi_address", "console_url", "drac_host"} {
			if got := secret.Mask(jsondoc.Object{key: address}); !jsondoc.Equal(got, jsondoc.Object{key: want}) {
				t.Errorf("got %v, want %s", got, want)
			}
		}
	}
}

package netboot

import (
	"net/netip"
	"testing"
)

func TestTheDefaultPool(t *testing.T) {
	for own, want := range map[string]string{
		"192.0.2.1/24":  "192.0.2.128-192.0.2.253/24",
		"192.0.2.9/29":  "192.0.2.12-192.0.2.13/29",
		"10.77.0.1/16":  "10.77.128.0-10.77.131.255/16",
		"192.0.2.1/30":  "",
		"192.0.2.17/32": "",
	} {
		pool, err := defaultPool(netip.MustParsePrefix(own))
		if (err != nil) != (want == "") || (err == nil && pool.String() != want) {
			t.Errorf("%s: got %s, %v", own, pool, err)
		}
	}
}

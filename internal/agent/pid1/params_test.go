//go:build linux

package pid1

import (
	"slices"
	"testing"
	"time"
)

func TestParams(t *testing.T) {
	for _, c := range []struct {
		cmdline, mac string
		urls         []string
		lldp         time.Duration
	}{
		{"quiet ipa-lldp-timeout=soon", "", nil, 35 * time.Second},
		{
			"BOOTIF=01-52-54-00-AA-00-01 ipa-inspection-callback-url=http://a/?node_uuid=1,http://b ipa-lldp-timeout=9 ipa-lldp-timeout=2\n",
			"52:54:00:aa:00:01", []string{"http://a/?node_uuid=1", "http://b"}, 2 * time.Second,
		},
		{
			"BOOTIF=52:54:00:aa:00:01 ipa-api-url=http://a:6385/ ipa-collect-lldp=0",
			"52:54:00:aa:00:01", []string{"http://a:6385/v1/continue_inspection"}, 0,
		},
	} {
		p := parseParams(c.cmdline)
		if p.bootMAC() != c.mac || !slices.Equal(p.callback.URLs, c.urls) || p.collect.LLDPTimeout != c.lldp {
			t.Errorf("%q gave %+v with MAC %q", c.cmdline, p, p.bootMAC())
		}
	}
}

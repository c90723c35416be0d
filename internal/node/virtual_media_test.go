package node_test

import (
	"strings"
	"testing"

	"muster/internal/node"
)

func TestStaticAddress(t *testing.T) {
	for _, c := range []struct{ ip, gateway, dns, want string }{
		{"192.0.2.50/24", "192.0.2.1", "192.0.2.53, 2001:db8::53", "muster-ip=192.0.2.50/24 muster-gateway=192.0.2.1 muster-dns=192.0.2.53,2001:db8::53"},
		{"192.0.2.0/31", "192.0.2.1", "", "muster-ip=192.0.2.0/31 muster-gateway=192.0.2.1"},
		{"2001:db8::50/64", "fe80::1", "", "muster-ip=2001:db8::50/64 muster-gateway=fe80::1"},
		{"", "192.0.2.1", "", "need ramdisk_ip"},
		{"192.0.2.50", "", "", "write it like 192.0.2.50/24"},
		{"192.0.2.50/24 init=/x", "", "", "write it like"},
		{"192.0.2.0/24", "", "", "no machine can have"},
		{"192.0.2.255/24", "", "", "no machine can have"},
		{"127.0.0.2/8", "", "", "no machine can have"},
		{"192.0.2.50/24", "198.51.100.1", "", "not another address in 192.0.2.0/24"},
		{"192.0.2.50/24", "192.0.2.50", "", "not another address"},
		{"2001:db8::50/64", "fe80::1%a init=/x", "", "not another address"},
		{"192.0.2.50/24", "", "dns.example", "not a list"},
		{"192.0.2.50/24", "", "192.0.2.1,192.0.2.2,192.0.2.3,192.0.2.4", "up to 3"},
	} {
		address, err := node.ParseStaticAddress(c.ip, c.gateway, c.dns)
		if err == nil && address.KernelParams() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %q, %v", c, address.KernelParams(), err)
		}
	}
}

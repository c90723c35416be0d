package config_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/config"
)

func TestPools(t *testing.T) {
	settings, err := config.Load(config.Sources{Set: []string{"netboot.pools=10.0.0.9-10.0.1.8/22, 10.1.0.2 - 10.1.0.2/24 via 10.1.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	pools, err := settings.Netboot.ParsePools()
	if got := fmt.Sprint(pools, pools[0].Size(), pools[1].Size(), pools[1].Router, err); got != "[10.0.0.9-10.0.1.8/22 10.1.0.2-10.1.0.2/24] 256 1 10.1.0.1 <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestNetbootSettingsThatCannotWork(t *testing.T) {
	for settings, want := range map[string]string{
		"netboot.pools=10.0.0.0/24":                                    "is not a range; write it like",
		"netboot.pools=10.0.0.2-10.0.0.999/24":                         "is not a range",
		"netboot.pools=10.0.0.9-10.0.0.2/24":                           "ends before it begins",
		"netboot.pools=10.0.0.9-10.0.1.9/24":                           "does not lie in one subnet",
		"netboot.pools=10.0.0.9-10.0.0.255/24":                         "the first or the last address",
		"netboot.pools=127.0.0.2-127.0.0.9/8":                          "no machine can have",
		"netboot.pools=10.0.0.2-10.0.0.9/24 via 10.0.1.1":              "a router outside",
		"netboot.pools=10.0.0.2-10.0.0.9/24,10.0.0.20-10.0.0.29/24":    "share a subnet",
		"netboot.pools=10.0.0.2-10.9.0.9/8":                            "over the limit of 65536",
		"netboot.pools=10.0.0.2-10.0.0.9/24;netboot.mode=proxy":        "gives out no addresses",
		"netboot.address=::1":                                          "not an IPv4 address",
		"netboot.name_servers=dns":                                     "not an IPv4 address",
		"netboot.lease_time=5":                                         "give at least 1m",
		"netboot.http_port=70000":                                      "not a port",
		"netboot.tftp_block_size=8":                                    "not from 576",
		"netboot.uefi_loader=grub;boot.kernel=k;boot.ramdisk=r":        "never boot.kernel",
		"netboot.serve_unknown=true;pxe_filter.deny_unknown_macs=true": "contradict",
	} {
		if _, err := config.Load(config.Sources{Set: strings.Split(settings, ";")}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

//go:build linux

package pid1

import (
	"strconv"
	"strings"
	"time"

	"muster/internal/agent"
	"muster/internal/agent/hardware"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// params are the kernel parameters. They have ironic-python-agent's names, so that one boot script suits both.
type params struct {
	callback agent.Callback
	collect  hardware.Options
	dhcpWait time.Duration
}

func parseParams(cmdline string) params {
	values := map[string]string{}
	for word := range strings.FieldsSeq(cmdline) {
		if key, value, ok := strings.Cut(word, "="); ok {
			values[key] = value
		}
	}
	list := func(key string) []string {
		return strings.FieldsFunc(values[key], func(r rune) bool { return r == ',' })
	}
	seconds := func(key string, fallback time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(values[key], 64); err == nil && n >= 0 {
			return time.Duration(n * float64(time.Second))
		}
		return fallback
	}

	p := params{
		callback: agent.Callback{URLs: list("ipa-inspection-callback-url")},
		collect:  hardware.Options{BootInterface: values["BOOTIF"], LLDPTimeout: seconds("ipa-lldp-timeout", 30*time.Second)},
		dhcpWait: seconds("ipa-inspection-dhcp-wait-timeout", time.Minute),
	}
	if len(p.callback.URLs) == 0 {
		for _, root := range list("ipa-api-url") {
			p.callback.URLs = append(p.callback.URLs, strings.TrimRight(root, "/")+"/v1/continue_inspection")
		}
	}
	p.callback.Insecure, _ = jsondoc.ParseBool(values["ipa-insecure"])
	if collect, given := jsondoc.ParseBool(values["ipa-collect-lldp"]); given && !collect {
		p.collect.LLDPTimeout = 0
	}
	return p
}

// bootMAC is the MAC of the NIC that booted, which the boot loader gives as BOOTIF, or "".
func (p params) bootMAC() string {
	mac, ok := node.ParseMAC(p.collect.BootInterface)
	if !ok {
		mac, _ = node.ParseMAC(strings.TrimPrefix(p.collect.BootInterface, "01-")) // PXELINUX's form
	}
	return mac
}

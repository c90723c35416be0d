//go:build linux

package pid1

import (
	"log/slog"
	"strconv"
	"strings"
	"time"

	"muster/internal/agent"
	"muster/internal/agent/hardware"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// params are the kernel parameters. They have ironic-python-agent's names where it has one, so that one boot script suits both.
type params struct {
	callback agent.Callback
	collect  hardware.Options
	dhcpWait time.Duration
	static   node.StaticAddress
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
	number := func(key string, fallback float64) float64 {
		const largest = 24 * 60 * 60 // keeps any product of two within a Duration
		text, given := values[key]
		n, err := strconv.ParseFloat(text, 64)
		if err == nil && n >= 0 && n <= largest {
			return n
		}
		if given {
			slog.Warn("a kernel parameter is not a number from 0 to 86400; using its default", "parameter", key, "value", text)
		}
		return fallback
	}
	seconds := func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

	p := params{
		callback: agent.Callback{URLs: list("ipa-inspection-callback-url")},
		collect: hardware.Options{
			BootInterface: values["BOOTIF"],
			LLDPTimeout:   seconds(number("ipa-lldp-timeout", 35)), // a switch's period, and some to spare
			LinkWait:      seconds(number("muster-link-wait", 10)),
			DiskWait:      seconds(number("ipa-disk-wait-attempts", 10) * number("ipa-disk-wait-delay", 3)),
		},
		dhcpWait: seconds(number("ipa-inspection-dhcp-wait-timeout", 60)),
	}
	if len(p.callback.URLs) == 0 {
		for _, root := range list("ipa-api-url") {
			p.callback.URLs = append(p.callback.URLs, strings.TrimRight(root, "/")+"/v1/continue_inspection")
		}
	}
	var err error
	if p.static, err = node.ParseStaticAddress(values[node.IPParam], values[node.GatewayParam], values[node.DNSParam]); err != nil {
		slog.Warn("the static address in the kernel parameters is wrong; using DHCP", "error", err)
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

// Package redfish is the BMC driver for Redfish, the DMTF's HTTP API for servers.
package redfish

import (
	"net/netip"
	"net/url"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
)

const systemsPath = "/redfish/v1/Systems"

// Properties describes the keys of driver_info that this driver reads.
var Properties = map[string]string{
	"redfish_address":              "The URL of the BMC, such as https://192.0.2.10. Without a scheme, https is used. Required.",
	"redfish_system_id":            "The path of the system, such as /redfish/v1/Systems/1. Required if the BMC manages several hosts.",
	"redfish_username":             "A BMC account that may change the power and the boot device.",
	"redfish_password":             "That account's password.",
	"redfish_verify_ca":            "true (the default) to trust the host's certificate authorities, false to skip the check, or the absolute path of a PEM file or a directory of them.",
	"redfish_auth_type":            "session, basic, or auto (the default): a session if the BMC offers one.",
	"redfish_tls_minimum_version":  "The oldest TLS version to accept: 1.0, 1.1, 1.2 (the default) or 1.3.",
	"redfish_tls_ciphers":          "The cipher suites to offer below TLS 1.3, separated by colons. ALL includes the old ones with RSA key exchange.",
	"redfish_virtual_media_target": "The boot target of the virtual CD drive: Cd, UsbCd, or auto (the default).",
	node.RamdiskIPKey:              "With virtual media and no DHCP, the ramdisk's address and prefix length, such as 192.0.2.50/24.",
	node.RamdiskGatewayKey:         "The gateway that goes with ramdisk_ip.",
	node.RamdiskDNSKey:             "Up to three name servers that go with ramdisk_ip, separated by commas.",
}

// endpoint implements protocol.Endpoint.
type endpoint struct {
	root       url.URL // scheme and host only
	systemPath string  // empty if the BMC is to be asked for its only system
	username   string
	password   string
	authType   string // auto, session or basic
	tls        tlsChoices
	bootMode   string // UEFI or Legacy; empty if the node has no boot_mode capability

	bootsMedia  bool
	mediaTarget string
}

// Locate reads the BMC's address and credentials from driver_info. It contacts nothing.
func Locate(n node.Node) (protocol.Endpoint, error) {
	info := protocol.NewDriverInfo(n)
	systemID := info.Text("redfish_system_id")
	e := endpoint{
		username: info.Text("redfish_username"),
		password: info.Text("redfish_password"),
		authType: info.OneOf("redfish_auth_type", "auto", "session", "basic"),
		tls:      readTLSChoices(info),
		bootMode: bootModes[protocol.BootMode(n)],

		bootsMedia:  n.UsesVirtualMedia(),
		mediaTarget: info.OneOf("redfish_virtual_media_target", autoTarget, "Cd", usbCD),
	}

	// The address is not quoted in errors: it may hold a password.
	written := info.Required("redfish_address")
	address, ok := parseAddress(written)
	switch {
	case strings.Contains(written, "@"): // With a slash in the password, the parser would take it for a port and a path.
		info.Fail("redfish_address", "holds credentials; put them in redfish_username and redfish_password")
	case !ok:
		info.Fail("redfish_address", "is not a host or an http(s) URL; write it like https://192.0.2.10")
	default:
		e.root = url.URL{Scheme: address.Scheme, Host: address.Host}
		e.systemPath = systemPath(systemID, address)
	}
	return e, info.Err()
}

// systemPath returns the path of the system that redfish_system_id names, either by its path
// or by its bare ID. Without that key, the address may name it. If neither does, the path is "".
func systemPath(systemID string, address *url.URL) string {
	addressPath := strings.TrimRight(address.Path, "/")
	switch {
	case strings.Contains(systemID, "/"):
		return "/" + strings.TrimLeft(systemID, "/")
	case systemID != "":
		return systemsPath + "/" + systemID
	case strings.HasPrefix(addressPath, systemsPath+"/"):
		return addressPath
	default:
		return ""
	}
}

// parseAddress reads an http or https URL, or a bare host, for which it assumes https.
func parseAddress(text string) (*url.URL, bool) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	return address, isHTTP && address.Hostname() != ""
}

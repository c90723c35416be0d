// Package ipmi is the BMC driver for IPMI over LAN, versions 2.0 and 1.5.
package ipmi

import (
	"cmp"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// Properties describes the keys of driver_info that this driver reads.
var Properties = map[string]string{
	"ipmi_address":              "The BMC's IP address or host name. Required.",
	"ipmi_port":                 "The BMC's UDP port; 623 by default.",
	"ipmi_username":             "A BMC account that may change the power and the boot device.",
	"ipmi_password":             "That account's password.",
	"ipmi_priv_level":           "ADMINISTRATOR (the default), OPERATOR, USER or CALLBACK.",
	"ipmi_protocol_version":     "2.0 (the default) or 1.5.",
	"ipmi_cipher_suite":         "3 or 17. By default 3 is tried, then 17.",
	"ipmi_disable_boot_timeout": "true (the default) stops the BMC from forgetting the boot device after 60 seconds.",
}

var privileges = map[string]types.PrivilegeLevel{
	"ADMINISTRATOR": types.PrivilegeLevelAdministrator,
	"OPERATOR":      types.PrivilegeLevelOperator,
	"USER":          types.PrivilegeLevelUser,
	"CALLBACK":      types.PrivilegeLevelCallback,
}

// The limits of IPMI 2.0.
const (
	maxUsernameBytes = 16
	maxPasswordBytes = 20
)

// endpoint implements protocol.Endpoint.
type endpoint struct {
	address        string // host:port
	username       string
	password       string
	privilege      types.PrivilegeLevel
	version15      bool                  // speak IPMI 1.5 instead of 2.0
	cipherSuites   []types.CipherSuiteID // tried in this order
	keepBootDevice bool                  // stop the BMC from forgetting the boot device after 60 s
	bootType       types.BIOSBootType
}

// Locate reads the BMC's address and credentials from driver_info. It contacts nothing.
func Locate(n node.Node) (protocol.Endpoint, error) {
	info := protocol.NewDriverInfo(n)
	e := endpoint{
		address:      readAddress(info),
		username:     info.Text("ipmi_username"),
		password:     info.Text("ipmi_password"),
		privilege:    privileges[info.OneOf("ipmi_priv_level", "ADMINISTRATOR", "OPERATOR", "USER", "CALLBACK")],
		version15:    info.OneOf("ipmi_protocol_version", "2.0", "2", "1.5") == "1.5",
		cipherSuites: []types.CipherSuiteID{types.CipherSuiteID3, types.CipherSuiteID17},
		bootType:     types.BIOSBootTypeEFI,
	}
	if info.Text("ipmi_cipher_suite") != "" {
		suite, _ := strconv.Atoi(info.OneOf("ipmi_cipher_suite", "3", "17"))
		e.cipherSuites = []types.CipherSuiteID{types.CipherSuiteID(suite)}
	}
	if capabilities, err := n.Capabilities(); err == nil && capabilities["boot_mode"] == "bios" {
		e.bootType = types.BIOSBootTypeLegacy
	}

	var ok bool
	e.keepBootDevice, ok = jsondoc.ParseBool(cmp.Or(info.Text("ipmi_disable_boot_timeout"), "true"))
	if !ok {
		info.Fail("ipmi_disable_boot_timeout", "must be true or false")
	}
	if len(e.username) > maxUsernameBytes {
		info.Fail("ipmi_username", "is longer than the %d bytes that IPMI allows", maxUsernameBytes)
	}
	if len(e.password) > maxPasswordBytes {
		info.Fail("ipmi_password", "is longer than the %d bytes that IPMI allows", maxPasswordBytes)
	}
	// Ignoring this key would power the chassis instead of one blade.
	if bridging := info.Text("ipmi_bridging"); bridging != "" && !strings.EqualFold(bridging, "no") {
		info.Fail("ipmi_bridging", "is not supported; use the blade's own BMC address, or the redfish driver")
	}
	if info.Text("ipmi_hex_kg_key") != "" {
		info.Fail("ipmi_hex_kg_key", "is not supported; clear the key on the BMC, or use the redfish driver")
	}
	return e, info.Err()
}

func readAddress(info *protocol.DriverInfo) string {
	host := strings.Trim(info.Required("ipmi_address"), "[]")
	_, err := netip.ParseAddr(host)
	isIP := err == nil
	if !isIP && strings.ContainsAny(host, ":/@ ") {
		info.Fail("ipmi_address", "must be a bare IP address or host name; a port goes in ipmi_port")
	}
	port := cmp.Or(info.Text("ipmi_port"), "623")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		info.Fail("ipmi_port", "is %.64q; it must be from 1 to 65535", port)
	}
	return net.JoinHostPort(host, port)
}

// Package ipmi is the BMC driver for IPMI over LAN, versions 2.0 and 1.5.
package ipmi

import (
	"cmp"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/ipmi/lanplus"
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
	"ipmi_cipher_suite":         "The number of a cipher suite. By default 17 is tried, then 3.",
	"ipmi_hex_kg_key":           "The BMC's Kg key in hexadecimal, if it has one.",
	"ipmi_bridging":             "no (the default), or single or dual for a controller that is one or two steps behind the BMC.",
	"ipmi_target_channel":       "The channel to the node's controller. Required with bridging.",
	"ipmi_target_address":       "The address of the node's controller, such as 0x82. Required with bridging.",
	"ipmi_transit_channel":      "The channel to the controller in between. Required with dual bridging.",
	"ipmi_transit_address":      "The address of the controller in between. Required with dual bridging.",
	"ipmi_local_address":        "The BMC's own address, with bridging; 0x20 by default.",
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
	maxKeyBytes      = 20
)

// endpoint implements protocol.Endpoint.
type endpoint struct {
	address        string // host:port
	username       string
	password       string
	key            []byte // Kg; nil if the BMC has none
	route          lanplus.Route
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
		cipherSuites: readCipherSuites(info),
		key:          readKey(info),
		route:        readRoute(info),
		bootType:     types.BIOSBootTypeEFI,
	}
	if protocol.BootMode(n) == "bios" {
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
	if e.version15 && len(e.route.Hops) > 0 { // Ignoring the key would power the chassis instead of one blade.
		info.Fail("ipmi_bridging", "needs ipmi_protocol_version 2.0")
	}
	if e.version15 && e.key != nil {
		info.Fail("ipmi_hex_kg_key", "needs ipmi_protocol_version 2.0")
	}
	return e, info.Err()
}

func readCipherSuites(info *protocol.DriverInfo) []types.CipherSuiteID {
	if info.Text("ipmi_cipher_suite") == "" {
		return []types.CipherSuiteID{types.CipherSuiteID17, types.CipherSuiteID3}
	}
	names := suiteNames(lanplus.Suites)
	index := slices.Index(names, info.OneOf("ipmi_cipher_suite", names...))
	return []types.CipherSuiteID{lanplus.Suites[index]}
}

func suiteNames(suites []types.CipherSuiteID) (names []string) {
	for _, suite := range suites {
		names = append(names, strconv.Itoa(int(suite)))
	}
	return names
}

// readKey returns the Kg key, or nil. To a BMC, a key of only zeros is no key.
func readKey(info *protocol.DriverInfo) []byte {
	text := strings.ToLower(strings.TrimSpace(info.Text("ipmi_hex_kg_key")))
	key, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	if err != nil || len(key) > maxKeyBytes {
		info.Fail("ipmi_hex_kg_key", "must be an even number of hexadecimal digits, at most %d", 2*maxKeyBytes)
	}
	if !slices.ContainsFunc(key, func(b byte) bool { return b != 0 }) {
		return nil
	}
	return key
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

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

var ipmiPrivileges = map[string]types.PrivilegeLevel{
	"ADMINISTRATOR": types.PrivilegeLevelAdministrator,
	"OPERATOR":      types.PrivilegeLevelOperator,
	"USER":          types.PrivilegeLevelUser,
	"CALLBACK":      types.PrivilegeLevelCallback,
}

// The limits of IPMI 2.0.
const maxIPMIUsername, maxIPMIPassword = 16, 20

type ipmiEndpoint struct {
	address            string // host:port
	username, password string
	privilege          types.PrivilegeLevel
	version15          bool
	cipherSuites       []types.CipherSuiteID
	keepBootDevice     bool
	bootType           types.BIOSBootType
}

func Locate(n node.Node) (protocol.Endpoint, error) {
	in := protocol.NewDriverInfo(n)
	e := ipmiEndpoint{
		address:      ipmiAddress(in),
		username:     in.Text("ipmi_username"),
		password:     in.Text("ipmi_password"),
		privilege:    ipmiPrivileges[in.OneOf("ipmi_priv_level", "ADMINISTRATOR", "OPERATOR", "USER", "CALLBACK")],
		version15:    in.OneOf("ipmi_protocol_version", "2.0", "2", "1.5") == "1.5",
		cipherSuites: []types.CipherSuiteID{types.CipherSuiteID3, types.CipherSuiteID17},
		bootType:     types.BIOSBootTypeEFI,
	}
	if in.Text("ipmi_cipher_suite") != "" {
		suite, _ := strconv.Atoi(in.OneOf("ipmi_cipher_suite", "3", "17"))
		e.cipherSuites = []types.CipherSuiteID{types.CipherSuiteID(suite)}
	}
	if capabilities, err := n.Capabilities(); err == nil && capabilities["boot_mode"] == "bios" {
		e.bootType = types.BIOSBootTypeLegacy
	}

	var ok bool
	if e.keepBootDevice, ok = jsondoc.ParseBool(cmp.Or(in.Text("ipmi_disable_boot_timeout"), "true")); !ok {
		in.Fail("ipmi_disable_boot_timeout", "must be true or false")
	}
	if len(e.username) > maxIPMIUsername {
		in.Fail("ipmi_username", "is longer than the %d bytes that IPMI allows", maxIPMIUsername)
	}
	if len(e.password) > maxIPMIPassword {
		in.Fail("ipmi_password", "is longer than the %d bytes that IPMI allows", maxIPMIPassword)
	}
	// Ignoring this key would power the chassis instead of one blade.
	if bridging := in.Text("ipmi_bridging"); bridging != "" && !strings.EqualFold(bridging, "no") {
		in.Fail("ipmi_bridging", "is not supported; use the blade's own BMC address, or the redfish driver")
	}
	if in.Text("ipmi_hex_kg_key") != "" {
		in.Fail("ipmi_hex_kg_key", "is not supported; clear the key on the BMC, or use the redfish driver")
	}
	return e, in.Err()
}

func ipmiAddress(in *protocol.DriverInfo) string {
	host := strings.Trim(in.Required("ipmi_address"), "[]")
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/@ ") {
		in.Fail("ipmi_address", "must be a bare IP address or host name; a port goes in ipmi_port")
	}
	port := cmp.Or(in.Text("ipmi_port"), "623")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		in.Fail("ipmi_port", "is %q; it must be from 1 to 65535", port)
	}
	return net.JoinHostPort(host, port)
}

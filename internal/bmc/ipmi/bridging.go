package ipmi

import (
	"strconv"

	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/bmc/ipmi/lanplus"
	"muster/internal/bmc/protocol"
)

const (
	maxChannel = 0x0f
	maxAddress = 0xff
)

// readRoute reads the way from the BMC to the node's own controller. As in Ironic, ipmi_bridging says which keys count.
func readRoute(info *protocol.DriverInfo) lanplus.Route {
	bridging := info.OneOf("ipmi_bridging", "no", "single", "dual")
	if bridging == "no" {
		return lanplus.Route{}
	}
	route := lanplus.Route{LocalAddress: types.BMC_SA}
	if info.Text("ipmi_local_address") != "" {
		route.LocalAddress = readNumber(info, "ipmi_local_address", maxAddress)
	}
	if bridging == "dual" {
		route.Hops = append(route.Hops, readHop(info, "ipmi_transit"))
	}
	route.Hops = append(route.Hops, readHop(info, "ipmi_target"))
	return route
}

func readHop(info *protocol.DriverInfo, keyPrefix string) lanplus.Hop {
	return lanplus.Hop{
		Channel: readNumber(info, keyPrefix+"_channel", maxChannel),
		Address: readNumber(info, keyPrefix+"_address", maxAddress),
	}
}

// readNumber reads a required number as ipmitool does: 130 or 0x82.
func readNumber(info *protocol.DriverInfo, key string, most uint64) uint8 {
	text := info.Required(key)
	number, err := strconv.ParseUint(text, 0, 8)
	if err != nil || number > most {
		info.Fail(key, "is %.64q; it must be a number from 0 to %d, or to %#x", text, most, most)
	}
	return uint8(number)
}

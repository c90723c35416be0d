package node

import (
	"encoding/hex"
	"net"
	"regexp"
	"strings"
)

var (
	macPattern    = regexp.MustCompile(`^[0-9a-f]{2}(:[0-9a-f]{2}){5}$`)
	macSeparators = strings.NewReplacer(":", "", "-", "", ".", "", " ", "")
)

// ParseMAC returns a six-byte MAC in lower case with colons. It reads any common
// spelling: colons, dashes, dots, spaces or no separator.
func ParseMAC(text string) (string, bool) {
	const digits = 12
	if len(text) < digits {
		return "", false
	}
	raw, err := hex.DecodeString(macSeparators.Replace(strings.TrimSpace(text)))
	if err != nil || len(raw) != 6 {
		return "", false
	}
	return net.HardwareAddr(raw).String(), true
}

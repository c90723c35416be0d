package secret

import (
	"regexp"
	"strings"
)

var urlScheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*://`)

// MaskAddress hides the password of user:password@host, with or without a scheme. As all of
// the text is one address, the password may hold what would end a URL, such as a slash or a space.
func MaskAddress(address string) string {
	at := strings.LastIndexByte(address, '@')
	if at < 0 {
		return MaskText(address)
	}
	scheme := urlScheme.FindString(address[:at])
	user, _, hasPassword := strings.Cut(address[len(scheme):at], ":")
	if !hasPassword {
		return MaskText(address)
	}
	return scheme + user + ":" + Masked + MaskText(address[at:])
}

// isAddressKey reports whether a key's name says that its value is an address or a URL.
func isAddressKey(key string) bool {
	for _, ending := range []string{"address", "url", "uri", "host", "endpoint", "proxy"} {
		if hasSuffixFold(key, ending) {
			return true
		}
	}
	return false
}

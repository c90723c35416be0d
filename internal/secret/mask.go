// Package secret keeps credentials out of what Muster shows.
package secret

import (
	"regexp"
	"strings"

	"muster/internal/jsondoc"
)

// Masked stands in for a secret.
const Masked = "******"

var secretWords = []string{
	"password", "passwd", "secret", "token", "passphrase", "private_key", "encrypted_key", "sslkey",
	"configdrive", "admin_pass", "adminpass", "new_pass", "sys_pswd", "snmp_auth_key", "snmp_priv_key",
	"snmp_community", "image_url",
}

var (
	// As on a kernel command line: rootpwd=HASH, --password="a b".
	assignment = regexp.MustCompile(`(?i)((?:passw(?:or)?d|pwd|rootpw|passphrase|secret|token)(?:[_-]?(?:hash|key))?=)("[^"]*"|'[^']*'|[^\s"]+)`)
	userInfo   = regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s"]+@`)
)

// IsKey reports whether a key's name says that its value is a secret.
func IsKey(key string) bool {
	key = strings.ToLower(key)
	for _, word := range secretWords {
		if strings.Contains(key, word) {
			return true
		}
	}
	return false
}

// MaskText hides password=... assignments and the passwords of URLs.
func MaskText(text string) string {
	if strings.Contains(text, "=") {
		text = assignment.ReplaceAllString(text, "${1}"+Masked)
	}
	if strings.Contains(text, "@") {
		text = userInfo.ReplaceAllString(text, "${1}"+Masked+"@")
	}
	return text
}

// Mask returns a copy of a JSON value without its secrets, at any depth.
func Mask(value any) any {
	switch v := value.(type) {
	case string:
		return MaskText(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Mask(item)
		}
		return list
	case jsondoc.Object:
		object := make(jsondoc.Object, len(v))
		for key, item := range v {
			if _, nested := item.(jsondoc.Object); !nested && IsKey(key) {
				object[key] = Masked
			} else {
				object[key] = Mask(item)
			}
		}
		return object
	}
	return value
}

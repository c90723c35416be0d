// Package secret keeps credentials out of what Muster shows.
package secret

import (
	"strings"

	"muster/internal/platform/jsondoc"
)

// Masked stands in for a secret.
const Masked = "******"

var secretWords = []string{
	"password", "passwd", "secret", "token", "passphrase", "private_key", "encrypted_key", "sslkey",
	"configdrive", "admin_pass", "adminpass", "new_pass", "sys_pswd", "snmp_auth_key", "snmp_priv_key",
	"snmp_community", "image_url", "kg_key",
}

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
			object[key] = MaskField(key, item)
		}
		return object
	}
	return value
}

// MaskField is Mask for the value of a key, whose name may say that it is a secret or an address.
func MaskField(key string, value any) any {
	if _, nested := value.(jsondoc.Object); !nested && IsKey(key) {
		return Masked
	}
	if text, isText := value.(string); isText && isAddressKey(key) {
		return MaskAddress(text)
	}
	return Mask(value)
}

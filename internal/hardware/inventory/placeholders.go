package inventory

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// placeholders are what firmware writes where the maker filled nothing in. They are in the form that lettersAndDigits gives.
var placeholders = []string{
	"unknown", "none", "null", "na", "undefined", "unspecified", "invalid", "empty", "tbd", "nodimm", "noassettag",
	"notspecified", "notprovided", "notavailable", "notapplicable", "notpresent", "notdefined", "notsettable", "notset",
	"default", "defaultstring", "oem", "badindex", "outofspec", "0123456789", "123456789", "1234567890", "0123456789abcdef",
	"03000200040005000006000700080009", // AMI's sample UUID

	// Product names that a maker gives to all its boards.
	"superserver", "allseries", "server",
}

// placeholderForms are the families of placeholders, likewise in the form that lettersAndDigits gives.
var placeholderForms = regexp.MustCompile(`^(` + strings.Join([]string{
	`(tobe)?(fill|filled|set|defined)by(oem|odm|manufacturer).*`,
	// The field's own name, as in "System Serial Number" or "Type1ProductConfigId".
	`(system|chassis|board|baseboard|module|oem|type\d+(board)?)?` +
		`(manufacturer|manufacture|vendor|vendorname|product|productname|productconfigid|model|modelname|name|version|family|sku|skunumber|serial|serialnumber|partnumber|assettag)`,
	// A field that was never written, or was filled with a mask.
	`(0x)?(0*|f{8,})`,
	`x{3,}`,
}, "|") + `)$`)

// Known trims text from firmware, and returns "" for the many ways in which it says "unknown".
func Known(text string) string {
	const longestPlaceholder = 64
	plain := lettersAndDigits(text)
	if plain == "" || slices.Contains(placeholders, plain) {
		return ""
	}
	if len(plain) <= longestPlaceholder && (placeholderForms.MatchString(plain) || endsInFieldName(plain)) {
		return ""
	}
	return strings.TrimSpace(text)
}

// endsInFieldName matches the likes of "A1_SerNum0" and "Manufacturer03". A pattern for them would slow every call severalfold.
func endsInFieldName(plain string) bool {
	stem := strings.TrimRight(plain, "0123456789")
	if strings.HasSuffix(stem, "manufacturer") {
		return stem != plain
	}
	return strings.HasSuffix(stem, "sernum") || strings.HasSuffix(stem, "partnum") || strings.HasSuffix(stem, "assettagnum")
}

// lettersAndDigits drops the case, spaces and punctuation in which makers' spellings of a placeholder differ.
func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func knownText(value any) string {
	if text, ok := asText(value); ok {
		return Known(text)
	}
	return ""
}

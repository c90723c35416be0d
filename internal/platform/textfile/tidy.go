package textfile

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Trim removes the spaces and the invisible characters around a text.
func Trim(text string) string { return strings.TrimFunc(text, isInvisible) }

// isInvisible is true of spaces, and of formatting characters such as the zero-width space.
func isInvisible(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }

var plainSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

// Tidy gives one spelling to texts that look the same, so that a selection finds them all.
func Tidy(text string) string {
	return norm.NFC.String(plainSpaces.Replace(Trim(text)))
}

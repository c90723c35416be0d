package textfile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

var withoutBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// OneLine puts text on one line, and escapes its control characters.
func OneLine(text string) string { return Printable(withoutBreaks.Replace(text), "") }

// Printable writes each unprintable character that is not in keep as \uXXXX, which is valid inside a JSON string too.
func Printable(text, keep string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}

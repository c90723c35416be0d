// Package textfile turns a file that an editor or a spreadsheet saved into text.
package textfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	dosEndOfFile  = "\x1a"
	byteOrderMark = "\ufeff"
	badByte       = "\xff" // is never part of UTF-8
)

var (
	errNotText = errors.New("the file is not text, or is UTF-16 without a byte-order mark; give YAML, JSON or CSV, saved as UTF-8")
	// ErrNotUTF8 refuses text in which Decode left a bad byte.
	ErrNotUTF8 = errors.New("a character here is damaged, or in another encoding than the rest of the file; retype it, or save the file again as UTF-8")
)

// plainLines makes every line end a line feed, and removes the byte-order marks inside joined files.
var plainLines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", byteOrderMark, "")

// Decode returns the text of a file that a spreadsheet or an editor saved. A byte-order mark
// decides the encoding. What cannot be decoded is left as bad bytes, so that the caller can name their row.
func Decode(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(unmarkedEncoding(data).NewDecoder()), string(data))
	if err != nil {
		return "", errNotText
	}
	if before, _, hasNUL := strings.Cut(text, "\x00"); hasNUL {
		return "", fmt.Errorf("line %d has a NUL character, so %w", strings.Count(before, "\n")+1, errNotText)
	}
	if !utf8.Valid(data) {
		// A decoder reports nothing. It writes the replacement character, which would then be stored.
		text = strings.ReplaceAll(text, string(utf8.RuneError), badByte)
	}
	return strings.TrimRight(plainLines.Replace(text), dosEndOfFile), nil
}

// unmarkedEncoding is the encoding of a file that has no byte-order mark. One UTF-8
// character beyond ASCII makes it UTF-8, so that a bad byte cannot change how the rest is read.
func unmarkedEncoding(data []byte) encoding.Encoding {
	if utf8.RuneCount(data) < len(data) {
		return unicode.UTF8
	}
	return charmap.Windows1252
}

// CheckUTF8 names the first line of text that has a bad byte. unit is the format's word for a line.
func CheckUTF8(text, unit string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) {
			return fmt.Errorf("%s %d: %w", unit, number, ErrNotUTF8)
		}
	}
	return nil
}

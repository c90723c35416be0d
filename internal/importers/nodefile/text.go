package nodefile

import (
	"bytes"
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
	zipSignature  = "PK\x03\x04"       // begins .xlsx and .ods files
	xlsSignature  = "\xd0\xcf\x11\xe0" // begins .xls files
	dosEndOfFile  = "\x1a"
	byteOrderMark = "\ufeff"
)

var (
	errNotText = errors.New("the file is not text; give YAML, JSON or CSV")
	errNotUTF8 = errors.New("the file is marked as UTF-8, but a byte here is not UTF-8; retype the character, or save the file again")
)

// plainLines makes every line end a line feed, and removes the byte-order marks inside joined files.
var plainLines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", byteOrderMark, "")

// decodeText returns the text of a file that a spreadsheet or an editor saved. A byte-order mark
// decides the encoding. Bad bytes after a UTF-8 mark are kept, so that the caller can name their row.
func decodeText(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte(zipSignature)) || bytes.HasPrefix(data, []byte(xlsSignature)) {
		return "", errors.New("the file is a workbook or an archive; save the sheet as CSV")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarkedEncoding(data).NewDecoder()), data)
	if err != nil {
		return "", errNotText
	}
	if bytes.ContainsRune(decoded, 0) {
		return "", errNotText
	}
	return strings.TrimRight(plainLines.Replace(string(decoded)), dosEndOfFile), nil
}

// unmarkedEncoding is the encoding of a file that has no byte-order mark.
// In UTF-16, one of the two bytes of an ASCII character is zero.
func unmarkedEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) > 1 && data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(data) > 1 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case utf8.Valid(data):
		return unicode.UTF8
	default:
		return charmap.Windows1252
	}
}

// checkUTF8 names the first line of text that has a bad byte. unit is the format's word for a line.
func checkUTF8(text, unit string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return fmt.Errorf("%s %d: %w", unit, i+1, errNotUTF8)
		}
	}
	return nil
}

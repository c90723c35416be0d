// Package csvdoc reads CSV as people and spreadsheets save it: with any usual delimiter, and a title above the header.
package csvdoc

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"muster/internal/platform/textfile"
)

// The limits of a file.
const (
	MaxTitleLines = 1000
	MaxLineBytes  = 1 << 20
)

// ErrNoHeader refuses a file in which no row names two known columns.
var ErrNoHeader = errors.New("no header row")

// Reader reads rows and numbers them as a spreadsheet does.
type Reader struct {
	reader *csv.Reader
	// lineToRow is added to the reader's line number to give the row number. It starts as
	// the number of title lines, and goes down by one for each line break inside a cell.
	lineToRow int
}

// Open returns a reader whose first row is the header. countKnown says how many cells of a row are known headings.
func Open(text string, countKnown func(cells []string) int) (*Reader, error) {
	if err := checkLineLengths(text); err != nil {
		return nil, err
	}
	title, table, delimiter := splitAtHeader(text, countKnown)
	if err := textfile.CheckUTF8(title, "row"); err != nil {
		return nil, err
	}
	if table == "" {
		return nil, ErrNoHeader
	}
	return &Reader{reader: newReader(table, delimiter), lineToRow: strings.Count(title, "\n")}, nil
}

// Next returns the next row and its number, or io.EOF.
func (r *Reader) Next() (cells []string, row int, err error) {
	cells, err = r.reader.Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, 0, fmt.Errorf(`row %d: a quote is out of place; put a cell that has one in quotes, and write it as ""`, malformed.StartLine+r.lineToRow)
	}
	if err != nil {
		return nil, 0, err
	}
	line, _ := r.reader.FieldPos(0)
	row = line + r.lineToRow
	for _, text := range cells {
		if !utf8.ValidString(text) {
			return nil, 0, fmt.Errorf("row %d: %w", row, textfile.ErrNotUTF8)
		}
		r.lineToRow -= strings.Count(text, "\n")
	}
	return cells, row, nil
}

func checkLineLengths(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if len(line) > MaxLineBytes {
			return fmt.Errorf("line %d is longer than the limit of %d MiB", number, MaxLineBytes>>20)
		}
	}
	return nil
}

package csvdoc

import (
	"encoding/csv"
	"strings"
)

// HeaderSearch finds the header among the first rows: the first that names two known columns.
// If the next row names more, that is the header, and the first only gave names to groups of columns.
type HeaderSearch struct {
	Index int // of the best row so far
	known int // how many known columns it names; 0 until there is a header
}

// Consider takes the next row's count of known columns, and reports whether the search is over.
func (s *HeaderSearch) Consider(index, known int) (isOver bool) {
	if known >= 2 && known > s.known {
		*s = HeaderSearch{Index: index, known: known}
		return false
	}
	return s.Found() || index+1 >= MaxTitleLines
}

// Found reports whether a header was among the rows.
func (s *HeaderSearch) Found() bool { return s.known > 0 }

// splitAtHeader returns the text above the header as title, and the rest as table. Without a header, all of the text is title.
func splitAtHeader(text string, countKnown func(cells []string) int) (title, table string, delimiter rune) {
	var search HeaderSearch
	title = text
	start := 0
	index := 0
	for line := range strings.Lines(text) {
		candidate, known := bestDelimiter(line, countKnown)
		isOver := search.Consider(index, known)
		if search.Found() && search.Index == index {
			title, table, delimiter = text[:start], text[start:], candidate
		}
		if isOver {
			break
		}
		start += len(line)
		index++
	}
	return title, table, delimiter
}

// bestDelimiter returns the delimiter with which a line names the most known columns, and how many.
func bestDelimiter(line string, countKnown func(cells []string) int) (delimiter rune, mostKnown int) {
	for _, candidate := range ",;\t|" {
		cells, _ := newReader(line, candidate).Read() // A title need not be valid CSV.
		if known := countKnown(cells); known > mostKnown {
			mostKnown = known
			delimiter = candidate
		}
	}
	return delimiter, mostKnown
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1                 // Rows may differ in length.
	r.TrimLeadingSpace = delimiter != '\t' // Trimming tabs would drop empty cells.
	return r
}

package cli

import (
	"encoding/csv"
	"strings"
	"unicode"
)

// sheet prints a fleet table: aligned with a dash in empty cells, or as CSV if that was asked for.
func (o output) sheet(header []string, rows [][]string) error {
	if o.format == "csv" {
		return o.csv(header, rows)
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = orDash(cell)
		}
	}
	return o.table(header, rows)
}

// csv prints rows that a spreadsheet shows as text, whatever a report put in them.
func (o output) csv(header []string, rows [][]string) error {
	lines := [][]string{strings.Split(strings.ToLower(strings.Join(header, ",")), ",")}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = inert(plain(cell))
		}
		lines = append(lines, cells)
	}
	return csv.NewWriter(o.out).WriteAll(lines)
}

// inert puts an apostrophe before whatever could start a formula. That includes what follows
// a semicolon or a comma, since a spreadsheet may split the line by other rules than ours.
func inert(cell string) string {
	var safe strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		atStart = r == ';' || r == ',' || atStart && (r == '"' || unicode.IsSpace(r))
		safe.WriteRune(r)
	}
	return safe.String()
}

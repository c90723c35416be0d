package cli

import (
	"encoding/csv"
	"strings"
	"unicode"
)

// sheet prints rows: aligned with a dash in empty cells, or as CSV if that was asked for.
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
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = strings.ToLower(name)
	}
	lines := [][]string{names}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escapeFormula(plain(cell))
		}
		lines = append(lines, cells)
	}
	return csv.NewWriter(o.out).WriteAll(lines)
}

// escapeFormula puts an apostrophe before whatever could start a formula. That includes what follows
// a semicolon or a comma, since a spreadsheet may split the line by other rules than ours.
func escapeFormula(cell string) string {
	var safe strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		isSeparator := r == ';' || r == ','
		isPadding := r == '"' || unicode.IsSpace(r)
		atStart = isSeparator || (atStart && isPadding)
		safe.WriteRune(r)
	}
	return safe.String()
}

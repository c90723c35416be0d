package csvdoc

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"muster/internal/platform/textfile"
)

// Write writes rows that a spreadsheet shows as text, whatever is in them.
func Write(w io.Writer, rows [][]string) error {
	lines := make([][]string, len(rows))
	for i, row := range rows {
		lines[i] = make([]string, len(row))
		for j, cell := range row {
			lines[i][j] = EscapeFormula(textfile.OneLine(cell))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// A spreadsheet may split a line at other delimiters than ours, so a formula can also start after one.
const (
	formulaPlace = `((?:^|[;,])[\s\p{Z}"]*)`
	formulaStart = `('*[-=+@＝＋－＠])`
)

var (
	formula        = regexp.MustCompile(formulaPlace + formulaStart)
	escapedFormula = regexp.MustCompile(formulaPlace + `'` + formulaStart)
)

// EscapeFormula puts an apostrophe before whatever a spreadsheet could take for a formula.
// What has apostrophes there already gets one more, so that an import can take exactly one away.
func EscapeFormula(text string) string { return formula.ReplaceAllString(text, "$1'$2") }

// UnescapeFormula takes that apostrophe away.
func UnescapeFormula(text string) string {
	if !strings.Contains(text, "'") {
		return text
	}
	return escapedFormula.ReplaceAllString(text, "$1$2")
}

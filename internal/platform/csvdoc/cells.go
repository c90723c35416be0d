package csvdoc

import (
	"regexp"
	"strings"
)

var (
	errorValue = regexp.MustCompile(`^#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$`)
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt)\s*:?$`)
)

// IsErrorValue reports whether a cell holds what a spreadsheet shows for a formula that has failed.
func IsErrorValue(cell string) bool { return errorValue.MatchString(cell) }

// IsTotalLabel reports whether a cell holds a word such as Total.
func IsTotalLabel(cell string) bool { return totalLabel.MatchString(cell) }

// IsComment reports whether a row begins like "# spare", or closes a block of Markdown.
// A first cell such as "#1" is a number, and "#N/A" an error.
func IsComment(cells []string) bool {
	if cells[0] == "```" && len(cells) == 1 {
		return true
	}
	rest, hasHash := strings.CutPrefix(cells[0], "#")
	isNumber := rest != "" && strings.Trim(rest, "0123456789") == ""
	return hasHash && !isNumber && !IsErrorValue(cells[0])
}

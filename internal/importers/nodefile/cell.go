package nodefile

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/platform/csvdoc"
	"muster/internal/platform/textfile"
)

// cell is a cell of a sheet. Those of a CSV file are all text.
type cell struct {
	text   string // without the spaces around it
	kind   cellKind
	number string // all the digits of a number, without its format
}

// cellKind is how a workbook keeps a cell. A spreadsheet turns what looks like a number or a date into one, and forgets what was typed.
type cellKind int

const (
	textCell cellKind = iota
	numberCell
	exponentCell // a whole number that was typed with an E, or has more digits than a spreadsheet keeps
	dateCell
	uncalculatedCell // a formula that was saved without its result
)

func cellOf(text string) cell { return cell{text: textfile.Trim(text)} }

func (c cell) isEmpty() bool { return c.text == "" && c.kind != uncalculatedCell }

const retypeAsText = "format the column as text and type it again"

// valueFor returns what a cell gives to a column, which may be nothing. No message quotes a password.
func (c cell) valueFor(col column) (value, warning string, err error) {
	isNote := col.section == "extra"
	switch {
	case c.kind == uncalculatedCell:
		return "", "", errors.New("its formula has no result; open the workbook in a spreadsheet and save it")
	case csvdoc.IsErrorValue(c.text) && (isNote || col.section == macSection && c.text == "#N/A"):
		return "", "holds " + c.text + ", and is left out", nil
	case csvdoc.IsErrorValue(c.text):
		return "", "", fmt.Errorf("it holds the spreadsheet's error %s", c.text)
	case c.kind == dateCell && !isNote:
		return "", "", errors.New("the spreadsheet has made a date of it; " + retypeAsText)
	case c.kind == numberCell, c.kind == exponentCell:
		return c.numberFor(col)
	case col.isSecret():
		return c.text, "", nil
	case col.section == documentSection:
		return csvdoc.UnescapeFormula(c.text), "", nil
	}
	return textfile.Tidy(csvdoc.UnescapeFormula(c.text)), "", nil
}

func (c cell) numberFor(col column) (value, warning string, err error) {
	switch {
	case col.section == "properties" && isCountProperty(col.key):
		return c.number, "", nil
	case c.kind == exponentCell:
		return "", "", errors.New("the spreadsheet has made a number of it, and lost what was typed; " + retypeAsText)
	case col.section == macSection:
		// The MAC 5254000010E2 becomes 525400001000, so only other endings are sure to be as they were typed.
		if _, ok := parseMAC(c.text); !ok || strings.HasSuffix(c.number, "00") {
			return "", "", fmt.Errorf("the spreadsheet has made the number %s of a MAC, which may have changed it; %s", c.number, retypeAsText)
		}
	case strings.HasSuffix(col.key, "address") && col.section != "extra":
		return "", "", fmt.Errorf("the spreadsheet has made the number %s of an address; %s", c.number, retypeAsText)
	case col.isSecret():
		return c.text, "holds a password as a number, so any zeros that it began with are lost", nil
	}
	return c.text, "", nil
}

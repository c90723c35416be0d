package cableplan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/node"
	"muster/internal/platform/csvdoc"
	"muster/internal/platform/textfile"
)

const maxCellBytes = 255

// Read adds the cables of one file. An error begins with "row N:" if a row is at fault.
func (p *Plan) Read(file, text string) error {
	rows, err := csvdoc.Open(text, countKnown)
	if errors.Is(err, csvdoc.ErrNoHeader) {
		return errors.New("the file has no header row; it needs one such as node,nic,switch,port")
	}
	if err != nil {
		return err
	}
	header, number, err := rows.Next()
	if err != nil {
		return err
	}
	layout, err := readHeader(header)
	if err != nil {
		return fmt.Errorf("row %d: %w", number, err)
	}
	for {
		cells, number, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if slices.Equal(cells, header) || csvdoc.IsComment(cells) {
			continue
		}
		if err := p.addRow(row{columns: layout, cells: cells}, file, number); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
	}
}

func (p *Plan) addRow(r row, file string, number int) error {
	read := r.cable
	if r.columns.isTwoSided() {
		read = r.bothDirections
	}
	cables, err := read()
	if err != nil || len(cables) == 0 {
		return err
	}
	if p.rows++; p.rows > MaxCables {
		return fmt.Errorf("the plans have more than the limit of %d cables", MaxCables)
	}
	for _, c := range cables {
		c.File = file
		c.Line = number
		if err := p.Add(c); err != nil {
			return err
		}
	}
	return nil
}

// row is one row below the header.
type row struct {
	columns columns
	cells   []string
}

// blanks are what people write in a cell that has no value.
var blanks = []string{"-", "--", "---", "–", "—", "n/a", "na", "none", "null"}

// text returns the cell of a column, or "".
func (r row) text(of role) string {
	i, has := r.columns[of]
	if !has || i >= len(r.cells) {
		return ""
	}
	text := strings.Join(strings.Fields(textfile.Tidy(r.cells[i])), " ")
	// These are the two ways to keep a spreadsheet from making a date of 1/7.
	text = strings.TrimPrefix(text, "'")
	if quoted, isFormula := strings.CutPrefix(text, `="`); isFormula {
		text = strings.TrimSuffix(quoted, `"`)
	}
	if slices.Contains(blanks, strings.ToLower(text)) {
		return ""
	}
	return text
}

// cable reads a row that names a node's NIC and a switch's port. A row that plans no cable gives none.
func (r row) cable() ([]*Cable, error) {
	mac := r.text(macRole)
	c := &Cable{Node: r.text(nodeRole), NIC: cmp.Or(r.text(nicRole), mac), Switch: r.text(switchRole), Port: r.text(portRole)}
	isUnusedNIC := c.Switch == "" && c.Port == ""
	isSparePort := c.Node == "" && c.NIC == ""
	// A row that was split at another delimiter has everything in its first cell.
	if len(r.cells) == 1 && strings.Count(r.cells[0], ",")+strings.Count(r.cells[0], ";")+strings.Count(r.cells[0], "\t") >= 3 {
		return nil, errors.New("the row has another delimiter than the header")
	}
	if isUnusedNIC || isSparePort || r.isTotal() {
		return nil, nil
	}
	for _, cell := range [][2]string{{"node", c.Node}, {"NIC", c.NIC}, {"switch", c.Switch}, {"port", c.Port}} {
		if cell[1] == "" {
			return nil, fmt.Errorf("the cable has no %s; every row needs its node, NIC, switch and port", cell[0])
		}
	}
	if mac != "" {
		var isMAC bool
		if c.MAC, isMAC = node.ParseMAC(mac); !isMAC {
			return nil, fmt.Errorf("%.60q is not a MAC", mac)
		}
	}
	return []*Cable{c}, nil
}

func (r row) isTotal() bool {
	first := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	return first >= 0 && csvdoc.IsTotalLabel(strings.TrimSpace(r.cells[first]))
}

var (
	// madeDate matches what a spreadsheet makes of 1/7, 1-7, 1/1/7 or 1:7: a date in some language, its serial number, or a time.
	madeDate = regexp.MustCompile(`(?i)^(\d\d?[-./ ]+` + month + `([-./ ]+\d{2,4})?|` + month + `[-./ ]+\d\d?(,? \d{4})?|` +
		`\d\d?[-./]\d\d?[-./](19|20)\d\d|(19|20)\d\d[-./]\d\d?[-./]\d\d?|[34]\d{4}|\d\d?:\d\d:00( [ap]m)?)([ t]\d\d?:\d\d.*)?$`)
	madeNumber = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)
)

const month = `(jan|feb|fév|m[aä]r|mrz|a[pbv]r|ma[iy]|jun|jul|jui|aug|aoû|ago|sep|o[ck]t|nov|d[eé][cz]|ene|dic)\pL*\.?`

// checkCells refuses what a spreadsheet has made of a name.
func (c *Cable) checkCells() error {
	const retype = "format the column as text and type it again"
	for _, text := range []string{c.Node, c.NIC, c.Switch, c.Port} {
		switch {
		case len(text) > maxCellBytes:
			return fmt.Errorf("a name is longer than the limit of %d bytes", maxCellBytes)
		case strings.ContainsFunc(text, unicode.IsControl):
			return fmt.Errorf("%.60q has a control character", text)
		case csvdoc.IsErrorValue(text):
			return fmt.Errorf("a cell holds the spreadsheet's error %s", text)
		case madeNumber.MatchString(text):
			return fmt.Errorf("a spreadsheet has made the number %s of a name or a MAC; %s", text, retype)
		}
	}
	if madeDate.MatchString(c.Port) {
		return fmt.Errorf("the port %q is a date, which a spreadsheet makes of a port such as 1/7; %s, or write Eth1/7", c.Port, retype)
	}
	return nil
}

package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspection/export"
	"muster/internal/platform/csvdoc"
	"muster/internal/platform/jsondoc"
)

func fleetExportCommand() *cobra.Command {
	var netBox export.NetBox
	cmd := clientCommand(&cobra.Command{
		Use:   "export TABLE [NODE...]",
		Short: "Write servers, parts or cables as CSV or JSON, also in the forms that NetBox imports",
		Long:  "Write one table. NetBox's are in the order of their import:\n\n  " + strings.Join(export.TableNames(), "\n  "),
		Example: "  muster fleet export parts --where rack=R1 > parts.csv\n  muster fleet export cables > site/as-built.cabling.csv\n" +
			"  muster fleet export netbox-devices --site AMS1 --role Server",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: export.TableNames(),
	}, func(s session, args []string) error {
		table, err := export.TableNamed(args[0])
		if err != nil {
			return err
		}
		p, err := s.pick(args[1:])
		if err != nil {
			return err
		}
		printer := &rowPrinter{output: s.output, columns: table.Columns}
		totals, err := s.api.ExportTable(s.ctx, table.Name, export.Request{Request: p.Request, NetBox: netBox}, printer.add)
		if err != nil {
			return err
		}
		if err := printer.finish(); err != nil {
			return err
		}
		s.noteExportWarnings(totals.Warnings)
		if table.IsForNetBox() && printer.escaped > 0 {
			s.note("Warning: cells that a spreadsheet could take for a formula got an apostrophe (%d). NetBox would keep it; import -o json instead.", printer.escaped)
		}
		if p.bySelection && totals.Nodes == 0 {
			s.note("%s", p.errEmpty())
		}
		return nil
	})
	onlyFormats(cmd, "csv", "jsonl", "json")
	flags := cmd.Flags()
	flags.StringVar(&netBox.Site, "site", "", "for NetBox: the `NAME` of the site, for nodes without extra.site")
	flags.StringVar(&netBox.Role, "role", "", "for NetBox: the `NAME` of the device role, for nodes without extra.role")
	flags.StringVar(&netBox.Status, "status", "", "for NetBox: the devices' `STATUS`, for nodes without extra.status; by default active")
	flags.StringVar(&netBox.Height, "height", "", "for NetBox: the device types' height in `UNITS`, for nodes without extra.height")
	flags.StringVar(&netBox.InterfaceType, "interface-type", "", "for NetBox: the `TYPE` of every NIC; by default the usual one for its speed")
	flags.BoolVar(&netBox.ShortSwitchNames, "short-switch-names", false, "for NetBox: name switches without their domain")
	return withWhere(cmd)
}

func (s session) noteExportWarnings(warnings []export.Warning) {
	for _, w := range warnings {
		cases := strings.Join(w.Examples, ", ")
		if more := w.Count - len(w.Examples); more > 0 {
			cases += fmt.Sprintf(" and %d more", more)
		}
		s.note("Warning: %s: %s", w.Reason, cases)
	}
}

// rowPrinter prints rows as they arrive. It prints nothing before the first, so a refused export leaves no header.
type rowPrinter struct {
	output
	columns []string
	started bool
	escaped int // cells that the CSV does not hold as they are
}

func (p *rowPrinter) add(row json.RawMessage) error {
	isFirst := !p.started
	p.started = true
	if p.format == "csv" {
		return p.addCSV(row, isFirst)
	}
	before, after := "", "\n"
	if p.format == "json" {
		before, after = ",\n", ""
		if isFirst {
			before = "[\n"
		}
	}
	_, err := fmt.Fprint(p.out, before, plainLines(string(row)), after)
	return err
}

func (p *rowPrinter) addCSV(row json.RawMessage, withHeader bool) error {
	var values jsondoc.Object
	if err := jsondoc.Decode(row, &values); err != nil {
		return err
	}
	cells := make([]string, len(p.columns))
	for i, column := range p.columns {
		if value, isKnown := values[column]; isKnown {
			cells[i] = fmt.Sprint(value)
		}
		if text := plain(cells[i]); csvdoc.EscapeFormula(text) != text {
			p.escaped++
		}
	}
	if withHeader {
		return p.csv(p.columns, [][]string{cells})
	}
	return p.csv(nil, [][]string{cells})
}

func (p *rowPrinter) finish() (err error) {
	switch {
	case p.format == "csv" && !p.started:
		err = p.csv(p.columns, nil)
	case p.format == "json" && !p.started:
		_, err = fmt.Fprintln(p.out, "[]")
	case p.format == "json":
		_, err = fmt.Fprintln(p.out, "\n]")
	}
	return err
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"muster/internal/inspection/report"
	"muster/internal/node/summary"
)

func reportCommand() *cobra.Command {
	var req report.Request
	var strict bool
	cmd := clientCommand(&cobra.Command{
		Use:     "report [NODE...]",
		Short:   "Say which servers are as ordered, which cables to move, and what goes back",
		Example: "  muster report --where rack=R1,R2\n  muster report --rma -o html > for-the-vendor.html",
	}, func(s session, args []string) error {
		p, err := s.pick(args)
		if err != nil {
			return err
		}
		req.Request = p.Request
		made, err := s.api.FleetReport(s.ctx, req)
		if err != nil {
			return err
		}
		if err := s.printReport(made); err != nil {
			return err
		}
		if p.bySelection && made.Totals.Nodes == 0 {
			s.note("%s", p.errEmpty())
		}
		if strict {
			return checkAllPass(made.Totals)
		}
		return nil
	}, "csv", "html")
	cmd.Flags().StringVar(&req.Cause, "cause", "", "only the nodes that the report counts under this `CAUSE`")
	cmd.Flags().BoolVar(&req.ForVendor, "rma", false, "list only what is the vendor's to mend")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit non-zero unless every node passes")
	return withWhere(cmd)
}

func checkAllPass(t report.Totals) error {
	if t.Nodes == 0 {
		return errors.New("there is no node to pass")
	}
	if t.Pass < t.Nodes {
		return fmt.Errorf("not every node passes: %s", describeTotals(t))
	}
	return nil
}

func describeTotals(t report.Totals) string {
	return fmt.Sprintf("%d fail, %d unknown, %d warn, %d pass", t.Fail, t.Unknown, t.Warn, t.Pass)
}

func (s session) printReport(r report.Report) error {
	for _, warning := range r.Warnings {
		s.note("Warning: %s", warning)
	}
	switch {
	case s.format == "html":
		return r.WritePage(s.out)
	case s.format == "csv":
		return s.csv(r.Sheet())
	case r.ForVendor:
		return s.print(r, func() error { return s.printVendorList(r) })
	}
	return s.print(r, func() error { return s.printVerdicts(r) })
}

func (s session) printVerdicts(r report.Report) error {
	if r.Totals.Nodes == 0 {
		s.line("There is no node to report on.")
		return nil
	}
	if err := PrintTotals(s.out, r); err != nil {
		return err
	}
	var nodes [][]string
	for _, n := range r.ToAttend() {
		nodes = append(nodes, nodeRows(n)...)
	}
	if err := s.section([]string{"NODE", "VERDICT", "ID", "FINDING"}, nodes); err != nil {
		return err
	}
	s.line("%s: %s.", countOfNodes(r.Totals.Nodes), describeTotals(r.Totals))
	return nil
}

// PrintTotals prints a report's totals by rack and by cause.
func PrintTotals(out io.Writer, r report.Report) error {
	var racks, causes [][]string
	for _, rack := range r.Racks {
		counts := describe([]int{rack.Nodes, rack.Fail, rack.Unknown, rack.Warn, rack.Pass}, strconv.Itoa)
		racks = append(racks, append([]string{orDash(rack.Rack)}, counts...))
	}
	const namesShown = 4
	for _, c := range r.Causes {
		causes = append(causes, []string{strconv.Itoa(c.Count), cmp.Or(string(c.Severity), string(summary.Unknown)), c.Cause, firstOf(c.Nodes, namesShown)})
	}
	o := output{out: out}
	if err := o.section([]string{"RACK", "NODES", "FAIL", "UNKNOWN", "WARN", "PASS"}, racks); err != nil {
		return err
	}
	return o.section([]string{"NODES", "SEVERITY", "CAUSE", "WHICH"}, causes)
}

// nodeRows has a row for each finding and gap, then one for each thing to do.
func nodeRows(n report.Node) (rows [][]string) {
	for _, f := range n.Findings {
		rows = append(rows, []string{n.Label(), string(n.Verdict), f.ID, describeFinding(f.Finding)})
	}
	for _, gap := range describeGaps(n.NotMeasured) {
		rows = append(rows, []string{n.Label(), string(n.Verdict), "-", string(summary.Unknown) + ": " + gap})
	}
	for _, cause := range n.Causes() {
		rows = append(rows, []string{"", "", "", "-> " + cause.Action})
	}
	return rows
}

func (s session) printVendorList(r report.Report) error {
	var rows [][]string
	for _, n := range r.Nodes {
		for _, f := range n.Findings {
			rows = append(rows, describe([]string{n.Label(), n.Serial, f.Cause, f.Part, f.Slot, f.Serial, f.Expected, f.Found}, orDash))
		}
	}
	if err := s.section([]string{"NODE", "SERVER SERIAL", "FAULT", "PART", "SLOT", "PART SERIAL", "EXPECTED", "FOUND"}, rows); err != nil {
		return err
	}
	s.line("Servers with faults for the vendor: %d of %d. `muster report` has the other findings, and the servers that could not be judged.", len(r.Nodes), r.Totals.Nodes)
	return nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/node/audit"
)

// nodesInALine is how many of an entry's nodes the table names.
const nodesInALine = 3

func auditCommand() *cobra.Command {
	var q audit.Query
	cmd := clientCommand(&cobra.Command{
		Use:     "audit",
		Short:   "Show who changed what, newest first",
		Args:    cobra.NoArgs,
		Example: "  muster audit --node r1-07\n  muster audit --user anonymous --since 2h\n  muster audit --since 2026-03-01 --until 2026-04-01 --limit 0 -o csv",
	}, func(s session, _ []string) error {
		if q.Limit < 0 {
			return errors.New("--limit must be a number of entries, or 0 for all")
		}
		if s.format == "table" {
			q.MaxNodes = nodesInALine
		}
		page, err := s.api.Audit(s.ctx, q)
		if err != nil {
			return err
		}
		if page.Next != "" {
			defer s.note("There are older entries; see them with --marker %s, or all with --limit 0.", page.Next)
		}
		if s.format == "csv" {
			return s.printAuditCSV(page.Entries)
		}
		return s.print(page.Entries, func() error { return s.printAuditTable(page.Entries) })
	}, "csv")
	flags := cmd.Flags()
	flags.StringVar(&q.Node, "node", "", "only changes to this node: a UUID, or a name that it has or had")
	flags.StringVar(&q.User, "user", "", "only changes by this user, by anonymous, or by schedule:NAME")
	flags.Var(timeFlag{at: &q.Since}, "since", "only from this time on: an age such as 2h or 7d, or a local date such as 2026-03-01 or \"2026-03-01 08:00\"")
	flags.Var(timeFlag{at: &q.Until}, "until", "only before this time; a date alone is the start of that day")
	flags.IntVar(&q.Limit, "limit", 50, "how many entries to show; 0 is all")
	flags.StringVar(&q.Marker, "marker", "", "only entries older than the one with this ID")
	return cmd
}

func (s session) printAuditTable(entries []audit.Entry) error {
	var rows [][]string
	for _, e := range entries {
		var labels []string
		for _, n := range e.Nodes {
			labels = append(labels, n.Label())
		}
		nodes := strings.Join(labels, ",")
		if more := e.NodeCount - len(e.Nodes); more > 0 {
			nodes += fmt.Sprintf(",+%d", more)
		}
		what := e.What
		if len(e.Nodes) == 1 {
			what = cmp.Or(e.Nodes[0].What, what)
		}
		if e.Outcome != audit.Done {
			what = fmt.Sprintf("(outcome: %s) %s", e.Outcome, what)
		}
		user, from := e.User, e.From
		if e.Project != "" {
			user += "@" + e.Project
		}
		if e.ForwardedFor != "" {
			from += " for " + e.ForwardedFor
		}
		rows = append(rows, []string{localTime(e.At), user, from, nodes, what})
	}
	return s.sheet([]string{"TIME", "USER", "FROM", "NODES", "WHAT"}, rows)
}

// printAuditCSV has a row for each node of each entry.
func (s session) printAuditCSV(entries []audit.Entry) error {
	var rows [][]string
	for _, e := range entries {
		nodes := e.Nodes
		if len(nodes) == 0 {
			nodes = []audit.Node{{}}
		}
		for _, n := range nodes {
			rows = append(rows, []string{
				e.ID, e.At.Format(time.RFC3339), e.User, e.Auth, e.Project, e.From, e.ForwardedFor, e.Request, string(e.Outcome),
				n.UUID, n.Name, cmp.Or(n.What, e.What),
			})
		}
	}
	return s.csv([]string{"id", "at", "user", "auth", "project", "from", "forwarded_for", "request", "outcome", "node_uuid", "node_name", "what"}, rows)
}

// timeFlag is the value of a flag that takes an age or a date.
type timeFlag struct{ at *time.Time }

func (timeFlag) String() string { return "" }
func (timeFlag) Type() string   { return "TIME" }

func (f timeFlag) Set(text string) (err error) {
	*f.at, err = parsePastTime(text, time.Now())
	return err
}

// parsePastTime reads a date in the zone of now, unless it has its own.
func parsePastTime(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02 15:04:05Z07:00"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New(`write an age such as 2h or 7d, or a date such as 2026-03-01 or "2026-03-01 08:00"`)
}

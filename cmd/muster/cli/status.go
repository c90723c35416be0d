package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/api/introspection"
	"muster/api/native"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

func stateOf(n native.NodeSummary) string {
	if n.Inspection == nil {
		return "-"
	}
	return string(n.Inspection.State)
}

func errorOf(n native.NodeSummary) string {
	if n.Inspection == nil || n.Inspection.Error == nil {
		return ""
	}
	return *n.Inspection.Error
}

// timesOf says when a node's run began, and how long it took or has taken.
func timesOf(n native.NodeSummary) (started, took string) {
	if n.Inspection == nil {
		return "-", "-"
	}
	from, err := time.Parse(introspection.TimeLayout, n.Inspection.StartedAt)
	if err != nil {
		return "-", "-"
	}
	to := time.Now()
	if n.Inspection.FinishedAt != nil {
		to, _ = time.Parse(introspection.TimeLayout, *n.Inspection.FinishedAt)
	}
	return clock(from), to.Sub(from).Round(100 * time.Millisecond).String()
}

// clock writes a moment in the operator's zone.
func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// nodeStatus is the API's status with the node's name.
type nodeStatus struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`
	*introspection.Status
}

func statusCommand() *cobra.Command {
	var states []string
	cmd := clientCommand(&cobra.Command{
		Use: "status [NODE...]", Short: "Show the latest inspection of some nodes, or of all",
	}, func(s session, args []string) error {
		nodes, err := s.nodes(args)
		if err != nil {
			return err
		}
		statuses, rows := []nodeStatus{}, [][]string{}
		for _, n := range nodes {
			if len(states) > 0 && !slices.Contains(states, stateOf(n)) {
				continue
			}
			started, took := timesOf(n)
			statuses = append(statuses, nodeStatus{n.UUID, n.Name, n.Inspection})
			rows = append(rows, []string{n.Label(), stateOf(n), started, took, errorOf(n)})
		}
		return s.print(statuses, func() error { return s.table([]string{"NODE", "STATE", "STARTED", "TOOK", "ERROR"}, rows) })
	})
	cmd.Flags().StringSliceVar(&states, "state", nil, "only runs in these states, such as waiting,error")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		_, err := introspection.ParseStates(states)
		return err
	}
	return cmd
}

// PrintResults prints what inspections found, a row for each node.
func PrintResults(out io.Writer, nodes []native.NodeSummary) error {
	var rows [][]string
	for _, n := range nodes {
		_, took := timesOf(n)
		capabilities, _ := node.Node{Properties: n.Properties}.Capabilities() // malformed ones have failed the run
		note := errorOf(n)
		if note == "" && n.Maintenance {
			note = "in maintenance: " + n.MaintenanceReason
		}
		rows = append(rows, []string{
			n.Label(), stateOf(n), took, property(n.Properties, "cpus", "%.0f", 1), property(n.Properties, "memory_mb", "%.4g GiB", 1024),
			property(n.Properties, "local_gb", "%.0f GiB", 1), orDash(capabilities["profile"]), note,
		})
	}
	return output{out: out}.table([]string{"NODE", "STATE", "TOOK", "CPUS", "MEMORY", "ROOT DISK", "PROFILE", "NOTE"}, rows)
}

func property(properties jsondoc.Object, key, format string, unit float64) string {
	var value float64
	if _, err := fmt.Sscan(fmt.Sprint(properties[key]), &value); err != nil {
		return "-"
	}
	return fmt.Sprintf(format, value/unit)
}

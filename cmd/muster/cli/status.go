package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

func stateOf(n client.NodeSummary) string {
	if n.Inspection == nil {
		return "-"
	}
	return string(n.Inspection.State)
}

func errorOf(n client.NodeSummary) string {
	if n.Inspection == nil || n.Inspection.Error == nil {
		return ""
	}
	return *n.Inspection.Error
}

// progressOf says how far a node's tests are. It is empty unless they are running.
func progressOf(n client.NodeSummary) string {
	if n.Inspection == nil || n.Inspection.Progress == nil {
		return ""
	}
	p := n.Inspection.Progress
	return fmt.Sprintf("%s test (%d of %d) at %d%%", p.Test, slices.Index(p.Tests, p.Test)+1, len(p.Tests), p.Percent)
}

// timesOf says when a node's run began, and how long it took or has taken.
func timesOf(n client.NodeSummary) (started, took string) {
	if n.Inspection == nil {
		return "-", "-"
	}
	from, err := time.Parse(client.TimeLayout, n.Inspection.StartedAt)
	if err != nil {
		return "-", "-"
	}
	to := time.Now()
	if n.Inspection.FinishedAt != nil {
		to, _ = time.Parse(client.TimeLayout, *n.Inspection.FinishedAt)
	}
	return localTime(from), to.Sub(from).Round(100 * time.Millisecond).String()
}

// localTime formats a time in the local time zone.
func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// nodeStatus is the API's status with the node's name.
type nodeStatus struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`
	*client.Status
}

func statusCommand() *cobra.Command {
	var states []string
	list := &nodeList{byDefault: []string{"node", "state", "started", "took", "error"}}
	cmd := list.command(&cobra.Command{
		Use:   "status [NODE...]",
		Short: "Show the latest inspection of some nodes, or of all",
		Long:  "Show the latest inspection of some nodes, or of all. While a machine runs tests, the last column says how far they are.",
	}, func(s session, args []string) error {
		nodes, err := s.nodesToList(args)
		if err != nil {
			return err
		}
		nodes = slices.DeleteFunc(nodes, func(n client.NodeSummary) bool { return len(states) > 0 && !slices.Contains(states, stateOf(n)) })
		return list.print(s, nodes, func() any {
			statuses := make([]nodeStatus, len(nodes))
			for i, n := range nodes {
				statuses[i] = nodeStatus{UUID: n.UUID, Name: n.Name, Status: n.Inspection}
			}
			return statuses
		})
	})
	cmd.Flags().StringSliceVar(&states, "state", nil, "only runs in these states, such as waiting,error")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		_, err := client.ParseStates(states)
		return err
	}
	return cmd
}

// PrintResults prints what inspections found, a row for each node.
func PrintResults(out io.Writer, nodes []client.NodeSummary) error {
	var rows [][]string
	for _, n := range nodes {
		_, took := timesOf(n)
		capabilities, _ := node.Node{Properties: n.Properties}.Capabilities() // Malformed ones fail the run, whose error is shown.
		note := errorOf(n)
		if note == "" && n.Maintenance {
			note = "in maintenance: " + n.MaintenanceReason
		}
		rows = append(rows, []string{
			n.Label(),
			stateOf(n),
			took,
			property(n.Properties, "cpus", "%.0f", 1),
			property(n.Properties, "memory_mb", "%.4g GiB", 1024),
			property(n.Properties, "local_gb", "%.0f GiB", 1),
			orDash(capabilities["profile"]),
			note,
		})
	}
	return output{out: out}.table([]string{"NODE", "STATE", "TOOK", "CPUS", "MEMORY", "ROOT DISK", "PROFILE", "NOTE"}, rows)
}

// property formats a numeric property divided by unit, or gives a dash if it is not a number.
func property(properties jsondoc.Object, key, format string, unit float64) string {
	var value float64
	if _, err := fmt.Sscan(fmt.Sprint(properties[key]), &value); err != nil {
		return "-"
	}
	return fmt.Sprintf(format, value/unit)
}

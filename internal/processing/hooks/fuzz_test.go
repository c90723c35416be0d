package hooks_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/processing/hooks"
	"muster/policies"
)

// FuzzReport takes a body through the hooks, the diff and the shipped policies. Run it with `make fuzz`.
// The policies run in this process, where a panic shows.
func FuzzReport(f *testing.F) {
	f.Add([]byte(richReport))
	f.Add([]byte(ordinaryReport))
	f.Add([]byte(`{"error": ["x"], "logs": 1, "inventory": {"interfaces": {"a": {"mac_address": 525400000001}}}}`))
	f.Add([]byte(`{"inventory": {"interfaces": [{"name": "a", "mac_address": "52:54:00:00:00:01"}], "disks": [{"size": 1e9, "wear": 1e9999999}]}}`))
	pipeline := newPipeline(f, allHooks())
	previous, err := inventory.Parse([]byte(richReport))
	if err != nil {
		f.Fatal(err)
	}
	examples, err := policies.Load(f.Context(), policies.Examples())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		rest, _, err := inventory.SplitLogs(body)
		if err != nil {
			return
		}
		report, err := inventory.Parse(rest)
		if err != nil {
			t.Fatalf("without its logs: %v", err)
		}
		if masked := inventory.MaskSecrets(body); !json.Valid(masked) {
			t.Fatalf("masked as %s", masked)
		}
		if changes := inventory.Diff(report, report); len(changes) > 0 {
			t.Fatalf("it differs from itself: %v", changes)
		}
		out, err := pipeline.Run(hooks.Input{Report: report, Previous: &previous.Inventory, Node: node.Node{Driver: "ipmi"}})
		checkOutput(t, out)
		if errors.Is(err, fault.Invalid) {
			return
		}
		if err != nil {
			t.Fatalf("%v is not the report's fault", err)
		}
		in := policies.Input{Node: out.Node, Ports: out.Ports, PluginData: out.PluginData}
		in.SetReports(report, previous)
		checkJudgement(t, examples, in)
	})
}

// checkJudgement lets the policies fail a node, but not break on it.
func checkJudgement(t *testing.T, set *policies.Set, in policies.Input) {
	judgement, err := set.Judge(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range judgement.Failures {
		if strings.Contains(failure, ".rego:") || strings.Contains(failure, "evaluation crashed") {
			t.Fatal(failure)
		}
	}
}

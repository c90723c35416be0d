package hooks_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/hooks"
	"muster/policies"
)

// FuzzReport takes a body through the hooks, the diff and the shipped policies. Run it with `make fuzz`.
// The policies run in this process, where a panic shows.
func FuzzReport(f *testing.F) {
	f.Add([]byte(richReport), uint8(0))
	f.Add([]byte(ordinaryReport), uint8(0))
	f.Add([]byte(`{"error": ["x"], "logs": 1, "inventory": {"interfaces": {"a": {"mac_address": 525400000001}}}}`), uint8(0))
	f.Add([]byte(`{"inventory": {"interfaces": [{"name": "a", "mac_address": "52:54:00:00:00:01"}], "disks": [{"size": 1e9, "wear": 1e9999999}]}}`), uint8(0))
	for i, value := range []string{`-1.5e300`, `"52:54:00:00:00:0g"`, `[[127, "0080c2"], {"name": null}]`} {
		f.Add([]byte(value), uint8(40*i))
	}
	rich := decode(f, richReport).(jsondoc.Object)
	places := paths(rich, nil)
	pipeline := newPipeline(f, allHooks())
	previous, err := inventory.Parse([]byte(richReport))
	if err != nil {
		f.Fatal(err)
	}
	examples, err := policies.Load(f.Context(), policies.Examples())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte, place uint8) {
		// Few changes to a whole report leave it JSON, so any other JSON value is tried at some place inside one.
		if json.Valid(body) && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
			body = withValue(t, rich, places[int(place)%len(places)], body)
		}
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

func withValue(t *testing.T, report jsondoc.Object, place jsondoc.Pointer, value json.RawMessage) []byte {
	changed := jsondoc.CloneObject(report)
	if err := place.Set(changed, value); err != nil {
		t.Fatal(err)
	}
	body, err := json.Marshal(changed)
	if err != nil {
		t.Skip("the value nests too deeply")
	}
	return body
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

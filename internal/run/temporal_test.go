package run_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/uuid"

	"muster/internal/run"
)

const nodeUUID = "0b0e6d3c-5f0a-4c55-9d3e-7a1c2b3d4e5f"

func TestWorkflowID(t *testing.T) {
	named, plain := run.NewNamedID(), run.New(nodeUUID, "r1-01", run.Inspection, run.Starting).ID
	for name, c := range map[string]struct{ id, nodeName, want string }{
		"a named run":                  {named, "r1-01", "r1-01"},
		"a node without a name":        {named, "", nodeUUID},
		"the longest name":             {named, strings.Repeat("n", 255), strings.Repeat("n", 200)},
		"a run of the first release":   {plain, "r1-01", nodeUUID},
		"a run whose ID is not a UUID": {"imported", "r1-01", nodeUUID},
	} {
		got := run.Run{ID: c.id, NodeUUID: nodeUUID, NodeName: c.nodeName}.WorkflowID()
		if want := "inspect/" + c.want + "/" + c.id; got != want || len(got) > 255 {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if id, err := uuid.Parse(named); err != nil || id.Variant() != uuid.RFC4122 {
		t.Errorf("%s is not a standard UUID: %v", named, err)
	}
}

func TestQuotedTextCannotLeaveItsCodeSpan(t *testing.T) {
	got := run.Quote("no disk`\r\n\r\n[log in](http://example.com) <b>")
	if want := "`no disk' [log in](http://example.com) <b>`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSummariesFitTemporalsLimit(t *testing.T) {
	long := strings.Repeat("€", 1000)
	for _, summary := range []string{
		run.Run{Kind: run.InService, NodeName: long}.Summary(),
		run.Operation{Workflow: run.NetworkWorkflow, Argument: run.RemoveInspectionNetwork}.Summary(long),
		run.Batch{Selection: long}.Summary(),
	} {
		if len(summary) > 300 || !utf8.ValidString(summary) || !strings.Contains(summary, "€`") {
			t.Errorf("%d bytes: %s", len(summary), summary)
		}
	}
}

package selection_test

import (
	"strings"
	"testing"

	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

const unnamed = "0a000000-0000-4000-8000-00000000000f"

var rows = []summary.Row{
	summary.Row{State: run.Errored, Verdict: summary.Fail, Maker: "Acme, Inc.", Model: "R1/2U", Serial: "S10"}.With(node.Node{
		UUID: "u10", Name: "r10", ProvisionState: node.InspectWait, Extra: jsondoc.Object{"Rack": "R10", "slot": jsondoc.Int(7), "state": "TX"},
	}),
	summary.Row{State: run.Finished, Verdict: summary.Pass, Maker: "Dell Inc.", Model: "PowerEdge R650"}.With(node.Node{
		UUID: "u2", Name: "r2", ProvisionState: node.Active, Maintenance: true, Traits: []string{"CUSTOM_A", "CUSTOM_B"},
		Extra: jsondoc.Object{"rack": "R1", "tags": []any{"new", "gpu"}, "note": "a\nrack\tR7"},
	}),
	summary.New(unnamed).With(node.Node{UUID: unnamed, ProvisionState: node.Enroll, Extra: jsondoc.Object{"data": jsondoc.Object{"rack": "R1"}}}),
}

// apply takes names and tests with a bar between them.
func apply(text string) (string, error) {
	var request selection.Request
	for part := range strings.SplitSeq(text, "|") {
		if strings.Contains(part, "=") || strings.Contains(part, " ") {
			request.Where = append(request.Where, part)
		} else if part != "" {
			request.Nodes = append(request.Nodes, part)
		}
	}
	parsed, err := selection.Parse(request)
	if err != nil {
		return "", err
	}
	selected, err := parsed.Apply(rows)
	var names []string
	for _, row := range selected {
		names = append(names, strings.Replace(row.Label(), unnamed, "unnamed", 1))
	}
	return strings.Join(names, " "), err
}

func TestSelections(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "unnamed r2 r10",
		"r10|r2|r2":                        "r2 r10",
		strings.ToUpper(unnamed):           "unnamed",
		"r?":                               "r2",
		"*":                                "r2 r10",
		"r[!2]*":                           "r10",
		"r*|verdict=pass":                  "r2",
		"rack=R1":                          "r2",
		" RACK = r1 , r10 ":                "r2 r10",
		"rack!=R1":                         "unnamed r10",
		"rack != R1,R10":                   "unnamed",
		"rack!=*":                          "unnamed",
		"rack=R1*|rack!=R1":                "r10",
		"rack=R7":                          "",
		"slot=7":                           "r10",
		"tags=gpu":                         "r2",
		"extra.state=tx":                   "r10",
		"state=error,none":                 "unnamed r10",
		"verdict!=pass":                    "unnamed r10",
		"model=poweredge  r650":            "r2",
		"model=Dell Inc. PowerEdge R650":   "r2",
		"model=Acme, Inc. R1/2U":           "r10",
		"model=R1*":                        "r10",
		"model=*":                          "r2 r10",
		"serial=s10":                       "r10",
		"trait=CUSTOM_A|trait=CUSTOM_B":    "r2",
		"trait!=CUSTOM_A":                  "unnamed r10",
		"maintenance=yes":                  "r2",
		"maintenance=false|name=r*":        "r10",
		"provision_state=inspect wait":     "r10",
		"provision_state=enroll,available": "unnamed",
	} {
		if got, err := apply(text); err != nil || got != want {
			t.Errorf("%q selects %q with the error %v, want %q", text, got, err, want)
		}
	}
}

func TestAMistakeSelectsNothingAndSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"r3":                           "node r3 was not found",
		"r2|x*":                        "no node has a name that matches x*",
		"r[":                           "is not a glob",
		"rakc!=R1":                     `unknown key "rakc" in the selection (did you mean rack?)`,
		"data=x":                       `unknown key "data"`,
		"rack R1":                      "write KEY=VALUE",
		"=R1":                          "write KEY=VALUE",
		"rack!=":                       "has an empty value",
		"rack=R1,":                     "has an empty value",
		"rack==R1":                     "a second =",
		"rack=R1,state=error":          "give each test a --where of its own",
		"state!=failed":                `state cannot be "failed"; it is one of starting`,
		"maintenance=maybe":            "it is one of true, false",
		strings.Repeat("rack=R1|", 21): "at most",
	} {
		if got, err := apply(text); err == nil || got != "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q selects %q with the error %v, want %q", text, got, err, want)
		}
	}
}

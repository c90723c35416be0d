package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/jsondoc"
)

func TestTextLosesItsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"fan 3 is loud: mail ops@example.org": "fan 3 is loud: mail ops@example.org",
		"rootpw=hunter2 fails":                "rootpw=****** fails",
		"see https://hunter2@git.example/a":   "see https://******@git.example/a",
		"see https://me:hun/ter2@example.org": "see https://******@example.org",
		"try root:hunter2@192.0.2.1":          "try ******@192.0.2.1",
		"https://s3.example/a?sig=hunter2 ok": "https://s3.example/a?****** ok",
		strings.Repeat("é", 200):              strings.Repeat("é", 128) + "...",
	} {
		if got := audit.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestDifferences(t *testing.T) {
	for want, edit := range map[string]func(*node.Node){
		"":                                func(n *node.Node) { n.DriverInternalInfo["agent_last_heartbeat"] = "now" },
		"extra.login changed":             func(n *node.Node) { n.Extra["login"].(jsondoc.Object)["pin"] = "hunter2" },
		"extra.login removed":             func(n *node.Node) { delete(n.Extra, "login") },
		"extra.rack: R1 -> (none)":        func(n *node.Node) { delete(n.Extra, "rack") },
		"extra.rack: R1 -> [(an object)]": func(n *node.Node) { n.Extra["rack"] = []any{jsondoc.Object{"pin": "hunter2"}} },
		"extra.k129 set; 70 more fields changed": func(n *node.Node) {
			for i := range 100 {
				n.Extra[fmt.Sprint("k", 100+i)] = i
			}
		},
	} {
		n := node.Node{Extra: jsondoc.Object{"rack": "R1", "login": jsondoc.Object{"pin": "1"}}}.Clone()
		before := audit.NodeFields(n)
		edit(&n)
		got := audit.Differences(before, audit.NodeFields(n))
		if !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

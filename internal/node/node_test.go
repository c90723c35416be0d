package node_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

func TestDocumentHasEveryFieldAndReadsBack(t *testing.T) {
	n := node.Node{
		UUID: "u", Name: "n1", Driver: "ipmi", Traits: []string{"CUSTOM_A"}, ProvisionState: node.InspectWait,
		CreatedAt: time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC), Other: jsondoc.Object{"owner": "ops", "from_a_later_ironic": true},
	}
	doc := n.Document()
	for name := range node.Fields {
		if _, ok := doc[name]; !ok {
			t.Errorf("no field %s", name)
		}
	}
	back, err := node.FromDocument(doc)
	if diff := cmp.Diff(n.Clone(), back); diff != "" || err != nil || doc["created_at"] != "2026-01-02T03:04:05.000006+00:00" {
		t.Errorf("%v, created_at %v\n%s", err, doc["created_at"], diff)
	}
}

func TestCapabilitiesKeepTheirOrder(t *testing.T) {
	n := node.Node{Properties: jsondoc.Object{"capabilities": "b:1, url:http://x,a:2"}}
	for _, err := range []error{n.SetCapability("c", "3"), n.SetCapability("b", "4"), n.RemoveCapability("a"), n.RemoveCapability("absent")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := n.Properties["capabilities"]; got != "b:4,url:http://x,c:3" {
		t.Errorf("got %q", got)
	}
	if n.SetCapability("a", "1,injected:2") == nil {
		t.Error("a value with a comma was stored")
	}
	n.Properties["capabilities"] = "lonely"
	if err := n.SetCapability("a", "1"); err == nil || !strings.Contains(err.Error(), "lonely") {
		t.Errorf("a malformed string: %v", err)
	}
}

func TestParseMAC(t *testing.T) {
	const mac = "52:54:00:ab:cd:ef"
	for text, want := range map[string]string{
		mac: mac, " 52-54-00-AB-CD-EF ": mac, "5254.00ab.cdef": mac, "525400ABCDEF": mac, "52:54:00:ab:cd": "", mac + ":01": "", "52:54:00:ab:cd:eg": "",
	} {
		if got, ok := node.ParseMAC(text); got != want || ok != (want != "") {
			t.Errorf("ParseMAC(%q) = %q, %v", text, got, ok)
		}
	}
}

// Package core_test drives `muster dev` from outside.
package core_test

import (
	"fmt"
	"os"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

type object = jsondoc.Object

// capturedMAC is the MAC in testdata/ipa-callback.json, which ironic-python-agent 2023.1 posted from a virtual machine.
const capturedMAC = "52:54:00:00:05:01"

func captured(t *testing.T) []byte {
	body, err := os.ReadFile("testdata/ipa-callback.json")
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// report is an ordinary report of a machine that booted from its first MAC, with edits by path.
func report(t *testing.T, macs []string, edits object) object {
	doc := Decode[object](t, captured(t))
	var nics []any
	for i, mac := range macs {
		nics = append(nics, object{"name": fmt.Sprintf("eth%d", i), "mac_address": mac, "has_carrier": true})
	}
	inventory := doc["inventory"].(object)
	inventory["interfaces"], inventory["boot"], doc["boot_interface"] = nics, object{"pxe_interface": macs[0]}, macs[0]
	for path, value := range edits {
		if err := jsondoc.ParsePointer(path).Set(doc, value); err != nil {
			t.Fatal(err)
		}
	}
	return doc
}

func named(name string) node.Node { return node.Node{Name: name} }

func policyDir(t *testing.T, rego string) string {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/site.rego", []byte(rego), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// parallel runs a subtest beside its siblings, on their one server.
func parallel(t *testing.T, d *Dev, name string, test func(t *testing.T, s Service)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, d.On(t))
	})
}

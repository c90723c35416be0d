// Package inventorytest turns the third-party inventories of real machines into
// the reports that their ramdisks sent.
package inventorytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/needs"
)

// resultKeys were written by ironic-inspector or Ironic, not by the ramdisk.
var resultKeys = []string{
	"interfaces", "all_interfaces", "valid_interfaces", "macs", "local_gb", "cpus", "cpu_arch", "memory_mb",
	"extra", "ipmi_address", "ipmi_v6address",
}

// Samples returns a callback body for each sample, by file name without ".json".
// The two dell-r650 samples are one machine, and so have the same MACs.
func Samples(t testing.TB) map[string][]byte {
	t.Helper()
	bodies := map[string][]byte{}
	for name, doc := range Published(t) {
		if extra, ok := doc["extra"].(jsondoc.Object); ok {
			doc["data"] = records(extra)
		}
		for _, key := range resultKeys {
			delete(doc, key)
		}
		body, err := json.Marshal(doc)
		if err != nil {
			t.Fatal(err)
		}
		bodies[name] = body
	}
	return bodies
}

// Published returns each sample as one document, with upstream's results beside the inventory.
func Published(t testing.TB) map[string]jsondoc.Object {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(needs.Shared(t, "cases/inventories"), "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no sample inventories: %v", err)
	}
	docs := map[string]jsondoc.Object{}
	for i, path := range paths {
		var content any
		data, err := os.ReadFile(path)
		if err == nil {
			err = jsondoc.Decode(data, &content)
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		docs[strings.TrimSuffix(filepath.Base(path), ".json")] = document(content, i)
	}
	return docs
}

func document(content any, number int) jsondoc.Object {
	doc, ok := content.(jsondoc.Object)
	if !ok { // extra-hardware records alone, which need a machine to belong to
		nic := jsondoc.Object{"name": "eth0", "mac_address": fmt.Sprintf("52:54:00:5a:00:%02x", number), "ipv4_address": "192.0.2.90"}
		return jsondoc.Object{"data": content, "inventory": jsondoc.Object{
			"interfaces": []any{nic}, "disks": []any{},
			"cpu":    jsondoc.Object{"architecture": "x86_64", "count": jsondoc.Int(32)},
			"memory": jsondoc.Object{"physical_mb": jsondoc.Int(65536)},
		}}
	}
	if doc["inventory"] == nil {
		return jsondoc.Object{"inventory": doc}
	}
	if pluginData, ok := doc["plugin_data"].(jsondoc.Object); ok {
		delete(doc, "plugin_data")
		maps.Copy(doc, pluginData)
	}
	return doc
}

// records undoes the extra-hardware hook: every value becomes a row, and integers become text.
func records(tree jsondoc.Object, path ...any) []any {
	var rows []any
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		row := append(slices.Clone(path), key)
		switch value := tree[key].(type) {
		case jsondoc.Object:
			rows = append(rows, records(value, row...)...)
		default:
			if n, ok := value.(json.Number); ok && !strings.Contains(n.String(), ".") {
				value = n.String()
			}
			rows = append(rows, append(row, value))
		}
	}
	return rows
}

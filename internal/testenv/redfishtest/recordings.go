// Package redfishtest serves recordings of real BMCs' Redfish trees. They hold only the replies to
// reads, so a write is accepted and logged, and changes nothing.
package redfishtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/testenv/needs"
)

const (
	directory = "cases/redfish"
	rootPath  = "/redfish/v1"
)

// Tree maps a path, without a slash at its end, to the JSON that is there.
type Tree map[string]json.RawMessage

// Names lists the recordings, in order. It skips the test if they are not there.
func Names(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(needs.Shared(t, directory), "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings of BMCs: %v", err)
	}
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".json"))
	}
	return names
}

// Load reads one recording. It skips the test if the recordings are not there.
func Load(t testing.TB, name string) Tree {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(needs.Shared(t, directory), name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	var tree Tree
	if err := json.Unmarshal(data, &tree); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return tree
}

type link struct {
	Path string `json:"@odata.id"`
}

// Systems lists the paths of the tree's systems, as its collection orders them.
func (tree Tree) Systems() []string {
	// A tree that lacks either resource has no systems.
	var root struct{ Systems link }
	_ = json.Unmarshal(tree[rootPath], &root)
	var collection struct{ Members []link }
	_ = json.Unmarshal(tree[key(root.Systems.Path)], &collection)

	var paths []string
	for _, member := range collection.Members {
		paths = append(paths, key(member.Path))
	}
	return paths
}

// key is a path as a Tree spells it.
func key(path string) string { return strings.TrimSuffix(path, "/") }

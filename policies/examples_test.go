package policies_test

import (
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/policies"
)

const nodeUUID = "7b1f0c0e-5f0a-4c56-9d0e-3a1b2c3d4e5f"

func dir(files policies.Files) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func load(t testing.TB, files policies.Files) *policies.Set {
	t.Helper()
	set, err := policies.Load(t.Context(), dir(files))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func shipped(t testing.TB) *policies.Set {
	t.Helper()
	set, err := policies.Load(t.Context(), policies.Examples())
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func object(t testing.TB, text string) jsondoc.Object {
	t.Helper()
	var doc jsondoc.Object
	if err := jsondoc.Decode([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	return doc
}

// input is a named node that sent the given report.
func input(t testing.TB, report string) policies.Input {
	t.Helper()
	pluginData := object(t, report)
	hardware, _ := pluginData["inventory"].(jsondoc.Object)
	legacy := jsondoc.CloneObject(pluginData)
	delete(pluginData, "inventory")
	return policies.Input{
		Node:      node.Node{UUID: nodeUUID, Name: "n1", Driver: "ipmi"}.Clone(),
		Inventory: hardware, PluginData: pluginData,
		Legacy: func() jsondoc.Object { return legacy },
	}
}

func judge(t testing.TB, set *policies.Set, in policies.Input) policies.Judgement {
	t.Helper()
	v, err := set.Judge(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestExamplesAcceptASmallVirtualMachine(t *testing.T) {
	set := shipped(t)
	if set.TestsPassed < 15 || set.Notices != nil {
		t.Errorf("%d tests passed, with notices %q", set.TestsPassed, set.Notices)
	}
	v := judge(t, set, input(t, `{"inventory": {"cpu": {"count": 2}, "memory": {"physical_mb": 24576},
		"disks": [{"name": "/dev/nvme0n1"}], "bmc_address": "0.0.0.0", "system_vendor": {"manufacturer": ""}}}`))
	same(t, v.Failures, nil)
	same(t, v.Warnings, []string{"policy muster.minimum: has only 2 CPUs"})
	same(t, v.Node.Properties, jsondoc.Object{"capabilities": "profile:general"})
	same(t, v.Node.Traits, []string{"CUSTOM_NVME"})
}

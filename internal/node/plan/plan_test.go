package plan_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
)

func anyNode(t *rapid.T) node.Node {
	value := rapid.SampledFrom([]any{nil, true, "", "text", jsondoc.Int(4), []any{"a"}, jsondoc.Object{"deep": nil}})
	object := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "a/b", "~0", ""}), value)
	return node.Node{
		UUID: "u", Driver: "ipmi", Name: rapid.SampledFrom([]string{"", "n1", "n2"}).Draw(t, "name"), Maintenance: rapid.Bool().Draw(t, "maintenance"),
		Extra: object.Draw(t, "extra"), Properties: object.Draw(t, "properties"),
		Other:  rapid.MapOf(rapid.Just("owner"), rapid.Just[any]("ops")).Draw(t, "other"),
		Traits: rapid.SliceOfDistinct(rapid.SampledFrom([]string{"CUSTOM_A", "CUSTOM_B"}), rapid.ID).Draw(t, "traits"),
	}
}

func TestAStoredPlanReachesItsTargetHoweverOftenItIsApplied(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		before, want := anyNode(t), anyNode(t)
		var stored plan.Plan
		if err := jsondoc.Convert(plan.Make(plan.Machine{Node: before}, plan.Machine{Node: before}, want), &stored); err != nil {
			t.Fatal(err)
		}
		// Someone sets another key between the planning and the applying.
		got := before.Clone()
		want = want.Clone()
		got.Extra["theirs"], want.Extra["theirs"] = 1.0, 1.0
		slices.Sort(want.Traits)
		for range 2 {
			var err error
			got, err = stored.Edit(got)
			if slices.Sort(got.Traits); err != nil || !jsondoc.Equal(got.Document(), want.Document()) {
				t.Fatalf("%v\n%s", err, cmp.Diff(want.Document(), got.Document()))
			}
		}
	})
}

func TestPortsAreMatchedByAddress(t *testing.T) {
	before := []node.Port{{UUID: "1", Address: "kept"}, {UUID: "2", Address: "edited", PXEEnabled: true}, {UUID: "3", Address: "gone"}}
	after := []node.Port{{Address: "new"}, {UUID: "2", Address: "edited"}, before[0]}
	want := plan.Plan{
		AddPorts: after[:1], DeletePorts: before[2:],
		UpdatePorts: []plan.PortEdit{{UUID: "2", Address: "edited", Changes: []plan.Change{{Path: "/pxe_enabled", Value: false, Before: &plan.Slot{Value: true, Exists: true}}}}},
	}
	if diff := cmp.Diff(want, plan.Make(plan.Machine{Ports: before}, plan.Machine{Ports: after}, node.Node{})); diff != "" {
		t.Error(diff)
	}
}

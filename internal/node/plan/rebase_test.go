package plan_test

import (
	"encoding/json"
	"testing"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/jsondoc"
)

func TestS12AnEditBetweenAPlanAndItsApplyStands(t *testing.T) {
	// Each is a node's properties: as the plan found them, as it wants them, and after the edit.
	for name, c := range map[string]struct{ before, planned, edited, want string }{
		"another capability is added": {
			`{"capabilities": "a:1"}`, `{"capabilities": "a:1,b:2"}`, `{"capabilities": "a:1,c:3"}`, `{"capabilities": "a:1,b:2,c:3"}`},
		"the first capability is added": {
			`{}`, `{"capabilities": "b:2"}`, `{"capabilities": "c:3"}`, `{"capabilities": "b:2,c:3"}`},
		"another capability is removed": {
			`{"capabilities": "a:1"}`, `{"capabilities": "a:1,b:2"}`, `{}`, `{"capabilities": "b:2"}`},
		"the plan removes the last capability": {
			`{"capabilities": "a:1"}`, `{}`, `{"capabilities": "a:1,c:3"}`, `{"capabilities": "c:3"}`},
		"the same capability is edited": {
			`{"capabilities": "a:1"}`, `{"capabilities": "a:2,b:2"}`, `{"capabilities": "a:3"}`, `{"capabilities": "a:3,b:2"}`},
		"a value that the plan undoes is edited": {
			`{"k": 1}`, `{}`, `{"k": 2}`, `{"k": 2}`},
		"a key beside the plan's, deep in an object": {
			`{"o": {"p": {"a": 1}}}`, `{"o": {"p": {"a": 2}}}`, `{"o": {"p": {"a": 1, "b": 1}}}`, `{"o": {"p": {"a": 2, "b": 1}}}`},
		"an item of a list": {
			`{"l": ["old", "kept"]}`, `{"l": ["kept", "new"]}`, `{"l": ["old", "kept", "mine"]}`, `{"l": ["kept", "mine", "new"]}`},
		"no edit": {
			`{"k": null, "capabilities": "z:1"}`, `{"k": 1, "capabilities": "z:1,a:1"}`, `{"k": null, "capabilities": "z:1"}`, `{"k": 1, "capabilities": "z:1,a:1"}`},
	} {
		t.Run(name, func(t *testing.T) {
			withProperties := func(text string) node.Node {
				n := node.Node{Driver: "ipmi"}
				if err := jsondoc.Decode([]byte(text), &n.Properties); err != nil {
					t.Fatal(err)
				}
				return n
			}
			before := plan.Machine{Node: withProperties(c.before)}
			stored, err := json.Marshal(plan.Make(before, before, withProperties(c.planned)))
			if err != nil {
				t.Fatal(err)
			}
			var p plan.Plan
			if err := jsondoc.Decode(stored, &p); err != nil {
				t.Fatal(err)
			}
			n := withProperties(c.edited)
			for _, attempt := range []string{"first", "repeated"} {
				n, err = p.Edit(n)
				if err != nil || !jsondoc.Equal(n.Properties, withProperties(c.want).Properties) {
					t.Errorf("%s: got %v (%v), want %s", attempt, n.Properties, err, c.want)
				}
			}
		})
	}
}

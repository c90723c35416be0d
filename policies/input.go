package policies

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
	"muster/internal/run"
	"muster/policies/effect"
	"muster/policies/sandbox"
)

// Input is what one run knows about a node.
type Input struct {
	Node       node.Node // after the hooks, with secrets in the clear
	Ports      []node.Port
	Source     run.Source     // of the inventory; empty means the ramdisk
	Inventory  jsondoc.Object // with its types corrected: in Rego the text "1" is greater than any number
	Previous   jsondoc.Object // the last accepted inventory from that source, or nil
	PluginData jsondoc.Object
	Legacy     func() jsondoc.Object `json:"-"` // what rules read as data://; called only if there are rules
	Changes    any                   // marshals to a list; nil means none
	Health     health.Measured
	Findings   []finding.Finding             // those that stand; Judge adds those of this run's health
	Accepted   map[string]finding.Acceptance // by the finding's ID
	Owned      []Effect                      // from the node's last run
	// KeepProperties withholds whatever would change the node's properties, capabilities included.
	KeepProperties bool
}

func (in Input) source() run.Source { return cmp.Or(in.Source, run.FromRamdisk) }

// draft returns a working copy of the node, with its owned effects undone.
func (in Input) draft() *effect.Draft { return effect.NewDraft(in.Node, in.Owned, in.source()) }

// SetReports fills in Inventory, Previous and Changes. The previous report may be nil.
func (in *Input) SetReports(report, previous *inventory.Report) {
	in.Inventory = report.Document
	if previous != nil {
		in.Previous = previous.Document
		in.Changes = inventory.Diff(previous, report)
	}
}

// Only returns the input without those parts of the report that are not read.
func (in Input) Only(reads map[string]bool) Input {
	if !reads["inventory"] {
		in.Inventory = nil
	}
	if !reads["previous"] {
		in.Previous = nil
	}
	if !reads["plugin_data"] {
		in.PluginData = nil
	}
	return in
}

var inputKeys = []string{"node", "ports", "source", "inventory", "plugin_data", "previous", "changes", "health", "findings", "secrets"}

// document is the `input` of a policy.
func (in Input) document(maskedNode jsondoc.Object, secrets secrets) (jsondoc.Object, error) {
	ports := make([]any, len(in.Ports))
	for i, port := range in.Ports {
		ports[i] = port.Document()
	}
	doc := jsondoc.Object{"node": maskedNode, "ports": ports, "plugin_data": in.PluginData, "secrets": secrets.names}
	doc["source"] = string(in.source())
	doc["inventory"] = objectOrNull(in.Inventory)
	doc["previous"] = objectOrNull(in.Previous)
	var typed struct {
		Changes  []any
		Health   jsondoc.Object
		Findings []any
	}
	err := jsondoc.Convert(jsondoc.Object{"Changes": in.Changes, "Health": in.Health, "Findings": in.Findings}, &typed)
	if err != nil {
		return nil, fmt.Errorf("input.changes is not a list: %w", err)
	}
	doc["changes"] = append([]any{}, typed.Changes...)
	doc["health"] = typed.Health
	doc["findings"] = append([]any{}, typed.Findings...)
	return doc, nil
}

// objectOrNull keeps a nil map from showing in Rego as an empty object.
func objectOrNull(object jsondoc.Object) any {
	if object == nil {
		return nil
	}
	return object
}

// unknownInputKeys returns a message for each reference to a key that the input does not have.
// A condition on such a key is never true, so a policy would silently pass every node.
func unknownInputKeys(rego any) (problems []string) {
	ast.WalkRefs(rego, func(ref ast.Ref) bool {
		if len(ref) < 2 || !ref.HasPrefix(ast.InputRootRef) {
			return false
		}
		key, isString := ref[1].Value.(ast.String)
		if isString && !slices.Contains(inputKeys, string(key)) {
			nearest, _ := spelling.Nearest(string(key), inputKeys)
			problems = append(problems, fmt.Sprintf("%sthe input has no key %s; the nearest is input.%s", sandbox.At(ref[1].Location), key, nearest))
		}
		return false // keep walking
	})
	return problems
}

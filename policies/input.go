package policies

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
	"muster/policies/sandbox"
)

// Input is what one run knows about a node.
type Input struct {
	Node       node.Node // after the hooks, with secrets in the clear
	Ports      []node.Port
	Inventory  jsondoc.Object // with its types mended: in Rego the text "1" is greater than any number
	Previous   jsondoc.Object // the last accepted inventory, or nil
	PluginData jsondoc.Object
	Legacy     func() jsondoc.Object // what rules read as data://; called only if there are rules
	Changes    any                   // marshals to a list; nil means none
	Owned      []Effect              // from the node's last run
}

// SetReports fills in Inventory, Previous and Changes. The previous report may be nil.
func (in *Input) SetReports(report, previous *inventory.Report) {
	in.Inventory = report.Document
	if previous != nil {
		in.Previous, in.Changes = previous.Document, inventory.Diff(previous, report)
	}
}

var inputKeys = []string{"node", "ports", "inventory", "plugin_data", "previous", "changes", "secrets"}

// document is the `input` of a policy.
func (in Input) document(shownNode jsondoc.Object, secrets secrets) (jsondoc.Object, error) {
	ports := make([]any, len(in.Ports))
	for i, port := range in.Ports {
		ports[i] = port.Document()
	}
	doc := jsondoc.Object{"node": shownNode, "ports": ports, "plugin_data": in.PluginData, "secrets": secrets.names}
	for key, hardware := range map[string]jsondoc.Object{"inventory": in.Inventory, "previous": in.Previous} {
		if doc[key] = nil; hardware != nil {
			doc[key] = hardware
		}
	}
	var changes []any
	if err := jsondoc.Convert(in.Changes, &changes); err != nil {
		return nil, fmt.Errorf("input.changes is not a list: %w", err)
	}
	doc["changes"] = append([]any{}, changes...)
	return doc, nil
}

// misspeltInputs names each key of the input that some Rego reads in vain. Such a
// condition is never true, so a policy would silently pass every node.
func misspeltInputs(rego any) (problems []string) {
	ast.WalkRefs(rego, func(ref ast.Ref) bool {
		if len(ref) > 1 && ref.HasPrefix(ast.InputRootRef) {
			if key, ok := ref[1].Value.(ast.String); ok && !slices.Contains(inputKeys, string(key)) {
				nearest, _ := spelling.Nearest(string(key), inputKeys)
				problems = append(problems, fmt.Sprintf("%sthe input has no key %s; the nearest is input.%s", sandbox.At(ref[1].Location), key, nearest))
			}
		}
		return false
	})
	return problems
}

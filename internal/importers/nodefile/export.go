package nodefile

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// Export returns a node as a JSON node file has it: with its ports, and only the fields that a file may set.
// It leaves out every value that is or holds a secret, and returns the names of those.
func Export(n node.Node, ports []node.Port) (doc jsondoc.Object, withheld []string) {
	n.ProvisionState = restingState(n.ProvisionState)
	doc = differingFields(n.Document(), node.Node{}.Document(), isNodeField)
	withheld = dropSecrets(doc, "")
	var list []any
	for _, port := range ports {
		isSettable := func(key string) bool { return node.PortFields[key].Writable && key != "node_uuid" }
		portDoc := differingFields(port.Document(), node.Port{PXEEnabled: true}.Document(), isSettable)
		withheld = append(withheld, dropSecrets(portDoc, "port.")...)
		list = append(list, portDoc)
	}
	if list != nil {
		doc["ports"] = list
	}
	return doc, withheld
}

// WriteJSON writes nodes that Export returned as a JSON node file.
func WriteJSON(out io.Writer, nodes []jsondoc.Object) error {
	text, err := json.MarshalIndent(jsondoc.Object{"nodes": nodes}, "", "  ")
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if _, err := fmt.Fprintln(out, escapeUnprintable(line)); err != nil {
			return err
		}
	}
	return nil
}

// restingState is the state that a file gives a node with work under way. It never protects the machine less.
func restingState(state node.ProvisionState) node.ProvisionState {
	switch {
	case slices.Contains(restingStates, state):
		return state
	case state == node.Verifying:
		return node.Enroll
	case state.Inspectable():
		return node.Manageable
	}
	return node.Active
}

func differingFields(doc, unset jsondoc.Object, isWanted func(key string) bool) jsondoc.Object {
	maps.DeleteFunc(doc, func(key string, value any) bool { return !isWanted(key) || jsondoc.Equal(value, unset[key]) })
	return doc
}

// dropSecrets removes rather than masks, since an import would store the stars.
func dropSecrets(doc jsondoc.Object, prefix string) (names []string) {
	for field, value := range doc {
		section, _ := value.(jsondoc.Object)
		for key, value := range section {
			if secret.IsKey(key) || !jsondoc.Equal(secret.MaskField(key, value), value) {
				delete(section, key)
				names = append(names, prefix+field+"."+key)
			}
		}
	}
	return names
}

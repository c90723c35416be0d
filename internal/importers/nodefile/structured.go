package nodefile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/textfile"
)

// listedNode is a node as a file has it.
type listedNode struct {
	value any
	// convert rewrites another tool's node as Ironic's node file would have it. It is nil for Ironic's own.
	convert func(jsondoc.Object) (jsondoc.Object, error)
}

// readStructured reads YAML or JSON. Each document shows by its keys which tool it is for.
func readStructured(text string, problems *Problems) ([]Entry, error) {
	if err := textfile.CheckUTF8(text, "line"); err != nil {
		return nil, err
	}
	if err := checkItemCount(text); err != nil {
		return nil, err
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, err
	}
	var items []listedNode
	kubernetes := manifests{secrets: map[objectName]jsondoc.Object{}}
	for _, document := range documents {
		found, err := nodesOf(document, kubernetes)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	if len(items) > maxNodes {
		return nil, errTooManyNodes
	}
	var entries []Entry
	for i, item := range items {
		items[i] = listedNode{} // A large file is not held twice.
		where := fmt.Sprint("node ", i+1)
		doc, ok := item.value.(jsondoc.Object)
		if !ok {
			problems.Add(where, errors.New("it must be an object with name, driver and so on"))
			continue
		}
		if name, ok := doc["name"].(string); ok && node.ValidateName(name) == nil {
			where += " (" + name + ")"
		}
		if item.convert != nil {
			doc, err = item.convert(doc)
			if err != nil {
				problems.Add(where, err)
				continue
			}
		}
		entry, err := newEntry(where, doc)
		if err != nil {
			problems.Add(where, err)
			continue
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func nodesOf(document any, kubernetes manifests) ([]listedNode, error) {
	top, _ := document.(jsondoc.Object)
	switch {
	case isManifest(top):
		return kubernetes.add(top), nil
	case isBifrostInventory(top):
		return bifrostNodes(top), nil
	}
	items, err := listedItems(document)
	nodes := make([]listedNode, len(items))
	for i, item := range items {
		nodes[i].value = item
		if isTripleONode(item) {
			nodes[i].convert = fromTripleO
		}
	}
	return nodes, err
}

// listedItems returns the nodes of the file of `baremetal create` or of TripleO's, or of a bare list.
func listedItems(document any) (nodes []any, err error) {
	top, isObject := document.(jsondoc.Object)
	if !isObject {
		return listOf(document, "the file, or its key nodes,")
	}
	listed, _ := top["nodes"].([]any)
	isTripleO := slices.ContainsFunc(listed, isTripleONode) // Its file also describes the undercloud.
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key != "nodes" && key != "chassis" && !isTripleO {
			return nil, fmt.Errorf("the file has the key %.64q; it takes nodes and chassis", key)
		}
	}
	// Muster has no chassis, but it imports the nodes that are listed inside them.
	chassis, err := listOf(top["chassis"], "chassis")
	if err != nil {
		return nil, err
	}
	for _, item := range append(chassis, top) {
		holder, _ := item.(jsondoc.Object)
		found, err := listOf(holder["nodes"], "nodes")
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, found...)
	}
	return nodes, nil
}

func listOf(value any, what string) ([]any, error) {
	list, ok := value.([]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("%s must be a list", what)
	}
	return list, nil
}

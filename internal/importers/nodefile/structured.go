package nodefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/yamldoc"
)

// readStructured reads the file of `baremetal create`, or a bare list of its nodes.
func readStructured(text string, problems *Problems) ([]Entry, error) {
	if err := checkUTF8(text, "line"); err != nil {
		return nil, err
	}
	if err := checkItemCount(text); err != nil {
		return nil, err
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, err
	}
	var items []any
	for _, document := range documents {
		found, err := nodesOf(document)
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
		items[i] = nil // A large file is not held twice.
		where := fmt.Sprint("node ", i+1)
		doc, ok := item.(jsondoc.Object)
		if !ok {
			problems.Add(where, errors.New("it must be an object with name, driver and so on"))
			continue
		}
		if name, ok := doc["name"].(string); ok && node.ValidateName(name) == nil {
			where += " (" + name + ")"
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

func nodesOf(document any) (nodes []any, err error) {
	top, isObject := document.(jsondoc.Object)
	if !isObject {
		return listOf(document, "the file, or its key nodes,")
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key != "nodes" && key != "chassis" {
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

// parseDocuments returns the one value of a JSON file, or each document of a YAML file.
func parseDocuments(text string) ([]any, error) {
	// JSON is tried first, because the YAML parser lacks some of JSON's escapes.
	var jsonDocument any
	if jsondoc.Decode([]byte(text), &jsonDocument) == nil {
		return []any{jsonDocument}, checkDepth(jsonDocument, 1)
	}
	trees, err := yamldoc.Parse(text)
	if err != nil {
		return nil, syntaxError(err)
	}
	documents := make([]any, len(trees))
	for i, tree := range trees {
		trees[i] = nil // A tree takes several times the memory of its document.
		documents[i], err = documentOf(tree)
		if err != nil {
			return nil, syntaxError(err)
		}
	}
	return documents, nil
}

// documentOf returns a YAML document in the types that jsondoc uses.
func documentOf(tree *yaml.Node) (any, error) {
	keepAsWritten(tree)
	var value any
	if err := yamldoc.Decode(tree, &value); err != nil {
		return nil, err
	}
	var document any
	err := jsondoc.Convert(value, &document)
	return document, err
}

func syntaxError(err error) error {
	return fmt.Errorf("the file cannot be read as YAML or JSON: %w", err)
}

// keepAsWritten makes text of the scalars that YAML would rewrite, such as the password 0123, and of all keys.
func keepAsWritten(n *yaml.Node) {
	for i, child := range n.Content {
		tag := child.ShortTag()
		isKey := n.Kind == yaml.MappingNode && i%2 == 0 && tag != "!!merge"
		isNumber := tag == "!!int" || tag == "!!float"
		wouldChange := tag == "!!timestamp" || (isNumber && !isPlainNumber(child.Value))
		if child.Kind == yaml.ScalarNode && (isKey || wouldChange) {
			child.Tag = "!!str"
		}
		keepAsWritten(child)
	}
}

// isPlainNumber reports whether text is a number that JSON would write in the same way.
func isPlainNumber(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && json.Valid([]byte(text)) && strconv.FormatFloat(number, 'f', -1, 64) == text
}

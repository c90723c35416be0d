package nodefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// readStructured reads the file of `baremetal create`, or a bare list of its nodes.
func readStructured(text string, bad *Problems) ([]Entry, error) {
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
	var entries []Entry
	for i, item := range items {
		where := fmt.Sprint("node ", i+1)
		doc, ok := item.(jsondoc.Object)
		if !ok {
			bad.Add(where, errors.New("it must be an object with name, driver and so on"))
			continue
		}
		if name, ok := doc["name"].(string); ok && node.ValidateName(name) == nil {
			where += " (" + name + ")"
		}
		entry, err := newEntry(where, doc)
		if bad.Add(where, err); err == nil {
			entries = append(entries, entry)
		}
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
			return nil, fmt.Errorf("the file has the key %q; it takes nodes and chassis", key)
		}
	}
	// There are no chassis here, but the nodes in them are welcome.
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

func parseDocuments(text string) (documents []any, err error) {
	var document any
	if jsondoc.Decode([]byte(text), &document) == nil { // YAML lacks some of JSON's escapes
		return []any{document}, nil
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var tree yaml.Node
		var value, document any
		if err := decoder.Decode(&tree); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(err)
		}
		keepAsWritten(&tree)
		if err := tree.Decode(&value); err != nil {
			return nil, syntaxError(err)
		}
		if err := jsondoc.Convert(value, &document); err != nil {
			return nil, syntaxError(err)
		}
		documents = append(documents, document)
	}
}

func syntaxError(err error) error {
	return fmt.Errorf("the file is not valid YAML or JSON: %s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

// keepAsWritten makes text of the scalars that YAML would rewrite, such as the password 0123, and of all keys.
func keepAsWritten(n *yaml.Node) {
	for i, child := range n.Content {
		tag := child.ShortTag()
		isKey := n.Kind == yaml.MappingNode && i%2 == 0 && tag != "!!merge"
		isNumber := tag == "!!int" || tag == "!!float"
		if child.Kind == yaml.ScalarNode && (isKey || tag == "!!timestamp" || isNumber && !isPlainNumber(child.Value)) {
			child.Tag = "!!str"
		}
		keepAsWritten(child)
	}
}

func isPlainNumber(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && json.Valid([]byte(text)) && strconv.FormatFloat(number, 'f', -1, 64) == text
}

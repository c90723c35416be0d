package nodefile

import (
	"encoding/json"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/yamldoc"
)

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

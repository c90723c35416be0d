// Package datafile reads the JSON and YAML files that hold policy data and rules.
package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Decode reads a file named *.json as JSON and any other as YAML, into the values
// of a jsondoc.Object. Errors start with the file's name and the line.
func Decode(name string, text []byte) (any, error) {
	if path.Ext(name) == ".json" {
		return decodeJSON(name, text)
	}
	value, err := decodeYAML(text)
	if err == nil {
		return value, nil
	}
	if found := yamlLine.FindStringSubmatch(err.Error()); found != nil {
		return nil, fault.Invalid.Errorf("%s:%s: not valid YAML: %s", name, found[1], found[2])
	}
	return nil, fault.Invalid.Errorf("%s:1: not valid YAML: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
}

var yamlLine = regexp.MustCompile(`line (\d+): (.*)`)

func decodeJSON(name string, text []byte) (any, error) {
	var value any
	if jsondoc.Decode(text, &value) == nil {
		return value, nil
	}
	// Unmarshal, unlike a Decoder, gives the offset of every kind of mistake.
	err := json.Unmarshal(text, &value)
	line := 1
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		line += bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return nil, fault.Invalid.Errorf("%s:%d: not valid JSON: %w", name, line, err)
}

func decodeYAML(text []byte) (any, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root, next yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, nil // an empty file
	}
	if err != nil {
		return nil, err
	}
	err = decoder.Decode(&next)
	if err == nil {
		return nil, fmt.Errorf("line %d: a second document starts here; a file holds one", next.Line)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	tagAsStrings(&root)
	var value any
	if err := root.Decode(&value); err != nil {
		return nil, err
	}
	return asJSON(value)
}

// tagAsStrings marks keys and dates as strings, which is all that JSON has for them.
func tagAsStrings(n *yaml.Node) {
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge"
		if child.Kind == yaml.ScalarNode && (isKey || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		tagAsStrings(child)
	}
}

// asJSON converts decoded YAML, in place, to the types that decoded JSON has.
func asJSON(value any) (_ any, err error) {
	switch v := value.(type) {
	case nil, bool, string:
	case int, int64, uint64:
		return json.Number(fmt.Sprint(v)), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, fmt.Errorf("%v is not a number that JSON has", v)
		}
		// A rule converts its field to the type of its value, so 4.0 must not become 4.
		text := strconv.FormatFloat(v, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return json.Number(text), nil
	case []any:
		for i := range v {
			v[i], err = asJSON(v[i])
			if err != nil {
				return nil, err
			}
		}
	case jsondoc.Object:
		for key := range v {
			v[key], err = asJSON(v[key])
			if err != nil {
				return nil, err
			}
		}
	default:
		return nil, errors.New("a mapping has a key that is not text")
	}
	return value, nil
}

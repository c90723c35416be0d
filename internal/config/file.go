package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/platform/yamldoc"
)

func (l loader) file(path string) error {
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the settings file: %w; check --config", err)
	}
	if err := l.documents(string(data)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// documents reads to the end of the file, so that nothing after a "---" is silently ignored.
func (l loader) documents(text string) error {
	documents, err := yamldoc.Parse(text)
	if err != nil {
		return err
	}
	haveDocument := false
	for _, doc := range documents {
		switch {
		case isNull(doc.Content[0]):
			continue
		case haveDocument:
			return fmt.Errorf("line %d: only one YAML document is allowed; remove the ---", doc.Line)
		}
		if err := l.mapping("", doc.Content[0], map[string]int{}); err != nil {
			return err
		}
		haveDocument = true
	}
	return nil
}

// mapping reads sections and their keys. A key may also be written whole, as section.key.
// seen holds the line of each key read so far.
func (l loader) mapping(prefix string, mapping *yaml.Node, seen map[string]int) error {
	if mapping.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected \"key: value\" lines", mapping.Line)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		keyNode, value := pair[0], pair[1]
		key := prefix + keyNode.Value
		line := keyNode.Line
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		if first, twice := seen[key]; twice {
			return fmt.Errorf("line %d: %s is already on line %d; keep one", line, key, first)
		}
		seen[key] = line
		if prefix == "" && value.Kind == yaml.MappingNode {
			if err := l.mapping(key+".", value, seen); err != nil {
				return err
			}
		} else if err := l.value(key, value); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	return nil
}

func (l loader) value(key string, value *yaml.Node) error {
	isSection := slices.ContainsFunc(l.settings, func(s Setting) bool { return strings.HasPrefix(s.Key, key+".") })
	isSetting := slices.ContainsFunc(l.settings, func(s Setting) bool { return s.Key == key })
	switch {
	case isNull(value) && (isSection || isSetting):
		return nil
	case isSection:
		return fmt.Errorf("section %s must hold \"key: value\" lines, each with a plain space after the colon", key)
	}
	if value.Kind == yaml.ScalarNode {
		return l.assign(key, value.Value, byKey)
	}
	setting, err := l.find(key, byKey)
	if err != nil {
		return err
	}
	items, err := listItems(value)
	if err == nil {
		err = setting.setItems(items)
	}
	if err != nil {
		return fmt.Errorf("setting %s: %w", key, err)
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// listItems returns the items of a YAML list, or the pairs of a mapping as key:value.
func listItems(value *yaml.Node) ([]string, error) {
	var items []string
	if value.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(value.Content, 2) {
			items = append(items, pair[0].Value+":"+pair[1].Value)
		}
		return items, nil
	}
	for _, item := range value.Content {
		text, err := listItem(item)
		if err != nil {
			return nil, err
		}
		text = strings.TrimSpace(text)
		if text != "" {
			items = append(items, text)
		}
	}
	return items, nil
}

func listItem(item *yaml.Node) (string, error) {
	if item.Kind == yaml.AliasNode {
		item = item.Alias
	}
	if item.Kind == yaml.ScalarNode {
		return item.Value, nil
	}
	var object map[string]string
	if item.Decode(&object) != nil {
		return "", errors.New("a list item must be text, or an object of text values")
	}
	text, err := json.Marshal(object)
	return string(text), err
}

package inspector

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/config"
)

// Settings are Muster's settings for a site that ran ironic-inspector.
type Settings struct {
	// Notes name what was not carried over, and what is left for the operator to do.
	Notes []string

	assignments []string // section.key=value
}

// YAML returns a settings file that begins with the notes.
func (s Settings) YAML() ([]byte, error) {
	var file bytes.Buffer
	file.WriteString("# Converted from ironic-inspector's settings, with its defaults spelt out.\n")
	for _, note := range s.Notes {
		file.WriteString("# - " + strings.Join(strings.Fields(note), " ") + "\n")
	}
	values := map[string]string{}
	for _, assignment := range s.assignments {
		key, value, _ := strings.Cut(assignment, "=")
		values[key] = value
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	lastSection := ""
	var entries *yaml.Node // of lastSection
	for _, setting := range config.Settings() {
		value, isSet := values[setting.Key]
		if !isSet {
			continue
		}
		section, key, _ := strings.Cut(setting.Key, ".")
		if section != lastSection {
			entries = &yaml.Node{Kind: yaml.MappingNode}
			root.Content = append(root.Content, scalar(section), entries)
			lastSection = section
		}
		entries.Content = append(entries.Content, scalar(key), scalar(value))
	}
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	err := encoder.Encode(root)
	return file.Bytes(), err
}

// scalar leaves numbers and booleans bare. Text that YAML would read as no value is quoted.
func scalar(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if n.ShortTag() == "!!null" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

package builtin

import (
	"encoding/json"
	"maps"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// FieldChange is one value that an import would write. A secret shows as stars.
type FieldChange struct {
	Field string `json:"field"` // such as name, extra.rack or port
	From  string `json:"from"`  // empty if there is none
	To    string `json:"to"`
}

// changes lists the values in which a node differs after a row, if that was asked for.
func (m *importer) changes(before, after node.Node, newPorts []node.Port) (changes []FieldChange) {
	if !m.listsChanges {
		return nil
	}
	add := func(name, key string, from, to any) {
		if !jsondoc.Equal(from, to) {
			changes = append(changes, FieldChange{Field: name, From: shownValue(key, from), To: shownValue(key, to)})
		}
	}
	from := before.Document()
	to := after.Document()
	for _, field := range slices.Sorted(maps.Keys(to)) {
		if field == "uuid" || field == "created_at" || field == "updated_at" || field == "provision_updated_at" {
			continue
		}
		section, isSection := to[field].(jsondoc.Object)
		if !isSection {
			add(field, field, from[field], to[field])
		}
		oldSection, _ := from[field].(jsondoc.Object)
		for _, key := range slices.Sorted(maps.Keys(section)) {
			add(field+"."+key, key, oldSection[key], section[key])
		}
	}
	for _, port := range newPorts {
		add("port", "port", nil, port.Address)
	}
	return changes
}

func shownValue(key string, value any) string {
	if value == nil {
		return ""
	}
	value = secret.MaskField(key, value)
	if text, isText := value.(string); isText {
		return text
	}
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}

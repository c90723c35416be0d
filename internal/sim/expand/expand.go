// Package expand answers Redfish's $expand query, as a BMC does: it replaces a resource's links
// by what they lead to.
package expand

import (
	"fmt"
	"regexp"
	"strconv"

	"muster/internal/platform/jsondoc"
)

// Offer is what a service root says under ProtocolFeaturesSupported.ExpandQuery.
type Offer struct {
	ExpandAll bool // "*": every link
	Links     bool // "~": the links under Links, which lead to related resources
	NoLinks   bool // ".": the other links, which lead to a resource's own parts
	Levels    bool
	MaxLevels int
}

// Query is a value of $expand. The zero Query expands nothing.
type Query struct {
	parts, related bool
	levels         int
}

var syntax = regexp.MustCompile(`^([*~.])(?:\(\$levels=([1-9])\))?$`)

// Parse reads a value of $expand, and refuses what was not offered.
func (o Offer) Parse(text string) (Query, error) {
	match := syntax.FindStringSubmatch(text)
	if match == nil {
		return Query{}, fmt.Errorf("%q is not a value of $expand", text)
	}
	offered := map[string]bool{"*": o.ExpandAll, "~": o.Links, ".": o.NoLinks}
	if !offered[match[1]] {
		return Query{}, fmt.Errorf("$expand=%s is not supported", match[1])
	}
	query := Query{parts: match[1] != "~", related: match[1] != ".", levels: 1}
	if match[2] == "" {
		return query, nil
	}
	query.levels, _ = strconv.Atoi(match[2]) // It is one digit.
	if !o.Levels || query.levels > o.MaxLevels {
		return Query{}, fmt.Errorf("$levels=%d is not supported", query.levels)
	}
	return query, nil
}

// Apply returns an expanded copy of a resource. A link for which find returns nil stays a link.
func (q Query) Apply(resource jsondoc.Object, find func(path string) jsondoc.Object) jsondoc.Object {
	if q.levels == 0 {
		return resource
	}
	return q.properties(resource, false, find)
}

func (q Query) properties(object jsondoc.Object, underLinks bool, find func(string) jsondoc.Object) jsondoc.Object {
	expanded := make(jsondoc.Object, len(object))
	for key, value := range object {
		expanded[key] = q.value(value, underLinks || key == "Links", find)
	}
	return expanded
}

func (q Query) value(value any, underLinks bool, find func(string) jsondoc.Object) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = q.value(item, underLinks, find)
		}
		return items
	case jsondoc.Object:
		path, hasPath := value["@odata.id"].(string)
		if !hasPath || len(value) > 1 {
			return q.properties(value, underLinks, find)
		}
		if underLinks && !q.related || !underLinks && !q.parts {
			return value
		}
		target := find(path)
		if target == nil {
			return value
		}
		q.levels--
		return q.Apply(target, find)
	}
	return value
}

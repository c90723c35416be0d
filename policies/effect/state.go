package effect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// state is a node's document, read and written by kind of effect.
type state struct{ doc jsondoc.Object }

// content is what one attribute, capability or trait holds.
type content struct {
	Value   any
	Present bool
}

// properties returns a node that shares the document's properties, for the use of its capability methods.
func (s state) properties() *node.Node {
	properties, _ := s.doc["properties"].(jsondoc.Object)
	return &node.Node{Properties: properties}
}

func (s state) traits() []any {
	traits, _ := s.doc["traits"].([]any)
	return traits
}

func (s state) read(kind Kind, key string) content {
	switch kind {
	case Capability:
		// Capabilities that cannot be parsed are reported by write.
		all, _ := s.properties().Properties["capabilities"].(string)
		var found content
		for item := range strings.SplitSeq(all, ",") {
			name, value, _ := strings.Cut(strings.TrimSpace(item), ":")
			if name == key {
				found = content{Value: value, Present: true}
			}
		}
		return found
	case Trait:
		if slices.Contains(s.traits(), any(key)) {
			return content{Value: true, Present: true}
		}
	default:
		value, ok := jsondoc.ParsePointer(key).Get(s.doc)
		return content{Value: value, Present: ok}
	}
	return content{}
}

func (s state) write(kind Kind, key string, to content) error {
	switch {
	case kind == Capability && to.Present:
		return s.properties().SetCapability(key, strings.TrimSpace(fmt.Sprint(to.Value)))
	case kind == Capability:
		return s.properties().RemoveCapability(key)
	case kind == Trait && !to.Present:
		s.doc["traits"] = slices.DeleteFunc(s.traits(), func(trait any) bool { return trait == key })
	case kind == Trait:
		if !s.read(Trait, key).Present {
			s.doc["traits"] = append(s.traits(), key)
		}
	case to.Present:
		return s.setAttribute(jsondoc.ParsePointer(key), to.Value)
	default:
		jsondoc.ParsePointer(key).Remove(s.doc)
	}
	return nil
}

// setAttribute checks a node's own fields at once, so that the error names who set them.
func (s state) setAttribute(path jsondoc.Pointer, value any) error {
	_, inObject := s.doc[path[0]].(jsondoc.Object)
	if err := path.Set(s.doc, value); err != nil {
		return err
	}
	if inObject && len(path) > 1 {
		return nil // the keys inside a field such as extra are free-form
	}
	n, err := node.FromDocument(s.doc)
	if err != nil {
		return err
	}
	s.doc[path[0]] = n.Document()[path[0]]
	// Only this field is validated: Ironic may hold values elsewhere that we would refuse.
	onlyThisField := node.Node{Driver: n.Driver}
	switch path[0] {
	case "name":
		onlyThisField.Name = n.Name
	case "instance_uuid":
		onlyThisField.InstanceUUID = n.InstanceUUID
	}
	return onlyThisField.Validate()
}

// countMissingKeys counts the last keys of a path that do not exist yet.
func (s state) countMissingKeys(path jsondoc.Pointer) (keys int) {
	for len(path) > 1 {
		if _, exists := path.Get(s.doc); exists {
			break
		}
		path = path[:len(path)-1]
		keys++
	}
	return keys
}

// removeEmptyKeys removes up to the given number of a path's last keys, while they hold nothing.
func (s state) removeEmptyKeys(path jsondoc.Pointer, keys int) {
	for keys > 0 && len(path) > 1 {
		value, _ := path.Get(s.doc)
		text := string(encode(value))
		if text != "{}" && text != "[]" {
			return
		}
		path.Remove(s.doc)
		path = path[:len(path)-1]
		keys--
	}
}

// restoreOrder gives capabilities, traits and appended lists their original order if they have
// the same items as at the start. Otherwise undoing and reapplying an effect would show as a change.
func (s state) restoreOrder(start state, appended []jsondoc.Pointer) {
	before, beforeErr := start.properties().Capabilities()
	after, afterErr := s.properties().Capabilities()
	text, hadCapabilities := start.properties().Properties["capabilities"]
	sameCapabilities := beforeErr == nil && afterErr == nil && jsondoc.Equal(before, after)
	if hadCapabilities && sameCapabilities {
		s.properties().Properties["capabilities"] = text
	}
	for _, path := range append(appended, jsondoc.Pointer{"traits"}) {
		before, _ := path.Get(start.doc)
		after, _ := path.Get(s.doc)
		items := sortedItems(before)
		if items != nil && slices.Equal(items, sortedItems(after)) {
			_ = path.Set(s.doc, jsondoc.Clone(before)) // the path exists, as it holds a list
		}
	}
}

func sortedItems(value any) []string {
	list, _ := value.([]any)
	var items []string
	for _, item := range list {
		items = append(items, string(encode(item)))
	}
	slices.Sort(items)
	return items
}

func holdsMask(value any) bool { return bytes.Contains(encode(value), []byte(secret.Masked)) }

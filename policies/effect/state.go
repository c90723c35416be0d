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

// slot is what one attribute, capability or trait holds.
type slot struct {
	Value   any
	Present bool
}

func (s state) properties() *node.Node {
	properties, _ := s.doc["properties"].(jsondoc.Object)
	return &node.Node{Properties: properties}
}

func (s state) traits() []any {
	traits, _ := s.doc["traits"].([]any)
	return traits
}

func (s state) read(kind Kind, key string) slot {
	switch kind {
	case Capability:
		// Capabilities that cannot be parsed are reported by write.
		all, _ := s.properties().Properties["capabilities"].(string)
		var found slot
		for item := range strings.SplitSeq(all, ",") {
			if name, value, _ := strings.Cut(strings.TrimSpace(item), ":"); name == key {
				found = slot{value, true}
			}
		}
		return found
	case Trait:
		if slices.Contains(s.traits(), any(key)) {
			return slot{true, true}
		}
	default:
		value, ok := jsondoc.ParsePointer(key).Get(s.doc)
		return slot{value, ok}
	}
	return slot{}
}

func (s state) write(kind Kind, key string, to slot) error {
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
	if err := path.Set(s.doc, value); err != nil || inObject && len(path) > 1 {
		return err
	}
	n, err := node.FromDocument(s.doc)
	if err != nil {
		return err
	}
	s.doc[path[0]] = n.Document()[path[0]]
	// Only this field is judged: Ironic may hold values elsewhere that we would refuse.
	probe := node.Node{Driver: n.Driver}
	switch path[0] {
	case "name":
		probe.Name = n.Name
	case "instance_uuid":
		probe.InstanceUUID = n.InstanceUUID
	}
	return probe.Validate()
}

// missing counts the last keys of a path that do not exist yet.
func (s state) missing(path jsondoc.Pointer) (keys int) {
	for ; len(path) > 1; path, keys = path[:len(path)-1], keys+1 {
		if _, ok := path.Get(s.doc); ok {
			break
		}
	}
	return keys
}

// prune removes up to the given number of a path's last keys, while they hold nothing.
func (s state) prune(path jsondoc.Pointer, keys int) {
	for ; keys > 0 && len(path) > 1; path, keys = path[:len(path)-1], keys-1 {
		value, _ := path.Get(s.doc)
		if text := string(encode(value)); text != "{}" && text != "[]" {
			return
		}
		path.Remove(s.doc)
	}
}

// keepOrder puts back the lists that undoing and redoing has only shuffled.
func (s state) keepOrder(start state, appended []jsondoc.Pointer) {
	was, errWas := start.properties().Capabilities()
	is, errIs := s.properties().Capabilities()
	if text, had := start.properties().Properties["capabilities"]; had && errWas == nil && errIs == nil && jsondoc.Equal(was, is) {
		s.properties().Properties["capabilities"] = text
	}
	for _, path := range append(appended, jsondoc.Pointer{"traits"}) {
		was, _ := path.Get(start.doc)
		is, _ := path.Get(s.doc)
		if items := sorted(was); items != nil && slices.Equal(items, sorted(is)) {
			_ = path.Set(s.doc, jsondoc.Clone(was)) // the path exists, as it holds a list
		}
	}
}

func sorted(value any) []string {
	list, _ := value.([]any)
	var items []string
	for _, item := range list {
		items = append(items, string(encode(item)))
	}
	slices.Sort(items)
	return items
}

func holdsMask(value any) bool { return bytes.Contains(encode(value), []byte(secret.Masked)) }

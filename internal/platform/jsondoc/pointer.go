package jsondoc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Pointer is a path into a document, written as in RFC 6901: /extra/rack.
type Pointer []string

var (
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
	escape   = strings.NewReplacer("/", "~1", "~", "~0")
)

// ParsePointer reads a path. The leading slash is optional.
func ParsePointer(path string) Pointer {
	keys := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, key := range keys {
		keys[i] = unescape.Replace(key)
	}
	return keys
}

func (p Pointer) String() string {
	var path strings.Builder
	for _, key := range p {
		path.WriteString("/" + escape.Replace(key))
	}
	return path.String()
}

// Get returns the value at p, and whether there is one.
func (p Pointer) Get(doc Object) (any, bool) {
	var value any = doc
	for _, key := range p {
		switch parent := value.(type) {
		case Object:
			child, ok := parent[key]
			if !ok {
				return nil, false
			}
			value = child
		case []any:
			i, ok := index(key, len(parent))
			if !ok {
				return nil, false
			}
			value = parent[i]
		default:
			return nil, false
		}
	}
	return value, true
}

// Set writes value at p, creating the objects that lead to it.
func (p Pointer) Set(doc Object, value any) error {
	parent, key := p.split()
	container, _ := parent.Get(doc)
	switch container := container.(type) {
	case nil:
		return parent.Set(doc, Object{key: value})
	case Object:
		container[key] = value
		return nil
	case []any:
		if i, ok := index(key, len(container)); ok {
			container[i] = value
			return nil
		}
	}
	return fmt.Errorf("cannot set %s: %s is not an object", p, parent)
}

// Add is JSON Patch's add: the parent must exist, and in a list the value is inserted.
func (p Pointer) Add(doc Object, value any) error {
	parent, key := p.split()
	container, _ := parent.Get(doc)
	switch container := container.(type) {
	case nil:
		return fmt.Errorf("cannot add %s: %s does not exist", p, parent)
	case []any:
		if key == "-" {
			return parent.Set(doc, append(container, value))
		}
		if i, ok := index(key, len(container)+1); ok {
			return parent.Set(doc, slices.Insert(container, i, value))
		}
	}
	return p.Set(doc, value)
}

// Remove deletes the value at p, and reports whether there was one.
func (p Pointer) Remove(doc Object) bool {
	parent, key := p.split()
	container, _ := parent.Get(doc)
	switch container := container.(type) {
	case Object:
		_, found := container[key]
		delete(container, key)
		return found
	case []any:
		i, ok := index(key, len(container))
		if !ok {
			return false
		}
		err := parent.Set(doc, slices.Delete(container, i, i+1))
		return err == nil
	}
	return false
}

func (p Pointer) split() (parent Pointer, key string) {
	return p[:len(p)-1], p[len(p)-1]
}

// index reads a key as a position in a list of the given length.
func index(key string, length int) (int, bool) {
	i, err := strconv.Atoi(key)
	return i, err == nil && i >= 0 && i < length
}

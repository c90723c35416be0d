package plan

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// Somebody may edit a node between the making of a plan and its application. The result is
// then as if the plan had come first: the edit stands, and the rest of the plan applies.

// Slot is what a document holds at a path.
type Slot struct {
	Value  any  `json:"value"`
	Exists bool `json:"exists"`
}

func slotAt(doc jsondoc.Object, path jsondoc.Pointer) Slot {
	value, exists := path.Get(doc)
	if isField := len(path) == 1; isField && value == nil {
		return Slot{} // A document shows an unset field as null.
	}
	return Slot{Value: value, Exists: exists}
}

func (s Slot) equal(other Slot) bool {
	return s.Exists == other.Exists && jsondoc.Equal(s.Value, other.Value)
}

const capabilitiesPath = "/properties/capabilities"

// Rebase returns the changes that doc still needs.
func Rebase(doc jsondoc.Object, changes []Change) (needed []Change) {
	for _, change := range changes {
		current := slotAt(doc, jsondoc.ParsePointer(change.Path))
		wanted := Slot{Value: change.Value, Exists: !change.Remove}
		switch {
		case change.Before == nil: // The first release stored no such value.
		case change.Path == capabilitiesPath:
			wanted = mergeCapabilities(*change.Before, wanted, current)
		default:
			wanted = merge(*change.Before, wanted, current)
		}
		if !wanted.equal(current) {
			needed = append(needed, Change{Path: change.Path, Value: wanted.Value, Remove: !wanted.Exists})
		}
	}
	return needed
}

// merge returns current, with those differences from before to wanted that nobody has edited over.
func merge(before, wanted, current Slot) Slot {
	if current.equal(before) {
		return wanted
	}
	if !current.Exists || wanted.equal(before) || wanted.equal(current) {
		return current
	}
	if b, w, c, ok := allOfType[jsondoc.Object](before, wanted, current); ok {
		merged := mergeObjects(b, w, c)
		return Slot{Value: merged, Exists: true}
	}
	if b, w, c, ok := allOfType[[]any](before, wanted, current); ok {
		merged := mergeLists(b, w, c)
		return Slot{Value: merged, Exists: true}
	}
	return current
}

// allOfType returns the values of three slots, if each that exists holds a T.
func allOfType[T any](before, wanted, current Slot) (b, w, c T, ok bool) {
	b, beforeIsT := before.Value.(T)
	w, wantedIsT := wanted.Value.(T)
	c, currentIsT := current.Value.(T)
	return b, w, c, (beforeIsT || !before.Exists) && (wantedIsT || !wanted.Exists) && currentIsT
}

func mergeObjects(before, wanted, current jsondoc.Object) jsondoc.Object {
	at := func(object jsondoc.Object, key string) Slot {
		value, exists := object[key]
		return Slot{Value: value, Exists: exists}
	}
	merged := maps.Clone(current)
	for _, key := range keysOf(before, wanted) {
		slot := merge(at(before, key), at(wanted, key), at(current, key))
		if slot.Exists {
			merged[key] = slot.Value
		} else {
			delete(merged, key)
		}
	}
	return merged
}

func mergeLists(before, wanted, current []any) []any {
	has := func(list []any, item any) bool {
		return slices.ContainsFunc(list, func(other any) bool { return jsondoc.Equal(item, other) })
	}
	merged := slices.DeleteFunc(slices.Clone(current), func(item any) bool { return has(before, item) && !has(wanted, item) })
	for _, item := range wanted {
		if !has(before, item) && !has(current, item) {
			merged = append(merged, item)
		}
	}
	return merged
}

// mergeCapabilities is merge for the one string that holds all of a node's capabilities.
func mergeCapabilities(before, wanted, current Slot) Slot {
	if current.equal(before) {
		return wanted
	}
	b, beforeOK := capabilitiesIn(before)
	w, wantedOK := capabilitiesIn(wanted)
	c, currentOK := capabilitiesIn(current)
	if !beforeOK || !wantedOK || !currentOK {
		return current
	}
	merged := mergeObjects(b, w, c)
	if jsondoc.Equal(merged, c) {
		return current
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		items = append(items, name+":"+merged[name].(string))
	}
	return Slot{Value: strings.Join(items, ","), Exists: len(items) > 0}
}

func capabilitiesIn(slot Slot) (byName jsondoc.Object, ok bool) {
	all, err := node.Node{Properties: jsondoc.Object{"capabilities": slot.Value}}.Capabilities()
	byName = jsondoc.Object{}
	for name, value := range all {
		byName[name] = value
	}
	return byName, err == nil
}

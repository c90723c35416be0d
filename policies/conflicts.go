package policies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
)

// applyOrder puts what replaces a value before what adds to it.
var applyOrder = []effect.Kind{effect.Attribute, effect.Append, effect.Capability, effect.Trait}

// sortRequests orders the policies' requests by kind and key, which puts a path before those below it.
// Messages come first, and keep their order.
func sortRequests(requests []effect.Request) {
	slices.SortStableFunc(requests, func(a, b effect.Request) int {
		if a.Kind.IsMessage() && b.Kind.IsMessage() {
			return 0
		}
		byKind := cmp.Compare(slices.Index(applyOrder, a.Kind), slices.Index(applyOrder, b.Kind))
		return cmp.Or(byKind, cmp.Compare(a.Key, b.Key))
	})
}

// findConflicts returns a failure for each pair of sorted requests that disagree.
// Policies have no order, so neither can win.
func findConflicts(requests []effect.Request) []effect.Request {
	var failures []effect.Request
	for i, a := range requests {
		for _, b := range requests[i+1:] {
			if b.Kind != a.Kind || !strings.HasPrefix(b.Key, a.Key) {
				break
			}
			if disagree(a, b) {
				err := fmt.Errorf("%s:%d asks for %s, but %s asks for %s",
					a.Origin.File, a.Origin.Line, a.Shown(), b.Origin.Place(), b.Shown())
				failures = append(failures, failureRequest(a.Origin, err))
			}
		}
	}
	return failures
}

// disagree takes two requests of one kind, where b's key starts with a's.
func disagree(a, b effect.Request) bool {
	if a.Kind != effect.Attribute && a.Kind != effect.Capability {
		return false
	}
	if a.Key == b.Key {
		return !jsondoc.Equal(a.Value, b.Value)
	}
	below, isChild := strings.CutPrefix(b.Key, a.Key+"/")
	if !isChild || a.Kind != effect.Attribute {
		return false
	}
	parent, isObject := a.Value.(jsondoc.Object)
	if !isObject {
		return true // b sets a key inside something that has no keys
	}
	value, given := jsondoc.ParsePointer(below).Get(parent)
	return given && !jsondoc.Equal(value, b.Value)
}

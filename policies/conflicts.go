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

// reconcile orders the policies' requests, parents before their children, and adds
// a failure for each pair that disagrees. Policies have no order, so none can win.
func reconcile(requests []effect.Request) []effect.Request {
	slices.SortStableFunc(requests, func(a, b effect.Request) int {
		if a.Kind.IsMessage() && b.Kind.IsMessage() {
			return 0
		}
		return cmp.Or(cmp.Compare(slices.Index(applyOrder, a.Kind), slices.Index(applyOrder, b.Kind)), cmp.Compare(a.Key, b.Key))
	})
	var failures []effect.Request
	for i, a := range requests {
		for _, b := range requests[i+1:] {
			if b.Kind != a.Kind || !strings.HasPrefix(b.Key, a.Key) {
				break
			}
			if disagree(a, b) {
				failures = append(failures, failure(a.Origin, fmt.Errorf("%s:%d asks for %s, but %s asks for %s",
					a.Origin.File, a.Origin.Line, a.Shown(), b.Origin.Place(), b.Shown())))
			}
		}
	}
	return append(failures, requests...)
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
	value, given := jsondoc.ParsePointer(below).Get(parent)
	return !isObject || given && !jsondoc.Equal(value, b.Value)
}

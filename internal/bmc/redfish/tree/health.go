package tree

import (
	"cmp"
	"slices"
	"strings"
)

// health is one of the three words of the standard, or "" if it is not told.
type health string

const (
	healthOK       health = "OK"
	healthWarning  health = "Warning"
	healthCritical health = "Critical"
)

// healthOf returns the worst of the words that are a health.
func healthOf(words ...text) health {
	for _, h := range []health{healthCritical, healthWarning, healthOK} {
		if slices.ContainsFunc(words, func(word text) bool { return strings.EqualFold(string(word), string(h)) }) {
			return h
		}
	}
	return ""
}

type status struct {
	State, Health text
	HealthRollup  text // of the resource and all below it
	Conditions    array[struct{ Message, MessageID text }]
}

// health takes the worse of the two values, as some BMCs leave a resource's own health out of its rollup.
func (s status) health() health { return healthOf(s.HealthRollup, s.Health) }

// checkHealth notes a part that is there and is not well.
func (w *walk) checkHealth(kind string, part resource, name string) {
	h := part.Status.health()
	if part.isAbsent() || h == healthOK || h == "" {
		return
	}
	var reason string
	if conditions := part.Status.Conditions.items; len(conditions) > 0 {
		reason = known(conditions[0].Message, conditions[0].MessageID)
	}
	w.noteUnhealthy(unhealthyPart{Kind: kind, Name: name, Health: h, Reason: reason, RedfishPath: part.path})
}

func (w *walk) noteUnhealthy(part unhealthyPart) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unhealthy = append(w.unhealthy, part)
}

// listUnhealthy is the report's list, once the walk is over. The critical parts come first.
func (w *walk) listUnhealthy() []unhealthyPart {
	slices.SortFunc(w.unhealthy, func(a, b unhealthyPart) int {
		return cmp.Or(cmp.Compare(a.Health, b.Health), comparePaths(a.RedfishPath, b.RedfishPath), cmp.Compare(a.Kind, b.Kind))
	})
	return slices.Compact(w.unhealthy)
}

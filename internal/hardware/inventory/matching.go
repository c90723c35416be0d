package inventory

import "slices"

// maxCandidates limits how many parts one part is compared with, so that a made-up report cannot take quadratic time.
const maxCandidates = 128

// matching works out which parts of an old report and a new one are the same part. It starts with
// every old part as removed and every new one as added. Call pairBy with the most reliable key first.
type matching[T any] struct {
	removed []T // old parts that are not paired yet
	added   []T // new parts that are not paired yet
	pairs   []partPair[T]
}

// partPair is one part as each of the two reports shows it.
type partPair[T any] struct{ old, now T }

// pairBy pairs the parts that have the same non-empty key, except those for which
// differ is true. Differ may be nil.
func (m *matching[T]) pairBy(keyOf func(T) string, differ func(old, now T) bool) {
	candidatesByKey := map[string][]int{} // indexes into m.added
	for i, part := range m.added {
		if key := keyOf(part); key != "" {
			candidatesByKey[key] = append(candidatesByKey[key], i)
		}
	}
	paired := make([]bool, len(m.added))
	var removed, added []T
	for _, old := range m.removed {
		key := keyOf(old)
		candidates := candidatesByKey[key]
		matches := func(i int) bool { return differ == nil || !differ(old, m.added[i]) }
		position := slices.IndexFunc(candidates[:min(len(candidates), maxCandidates)], matches)
		if position < 0 {
			removed = append(removed, old)
			continue
		}
		match := candidates[position]
		paired[match] = true
		m.pairs = append(m.pairs, partPair[T]{old: old, now: m.added[match]})
		candidatesByKey[key] = slices.Delete(candidates, position, position+1)
	}
	for i, part := range m.added {
		if !paired[i] {
			added = append(added, part)
		}
	}
	m.removed = removed
	m.added = added
}

// unpaired yields the parts that were removed, then those that were added.
func (m *matching[T]) unpaired(yield func(Action, T) bool) {
	for _, part := range m.removed {
		if !yield(Removed, part) {
			return
		}
	}
	for _, part := range m.added {
		if !yield(Added, part) {
			return
		}
	}
}

// sameKey gives all parts one key, so that each is compared with every other.
func sameKey[T any](T) string { return "*" }

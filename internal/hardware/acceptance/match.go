package acceptance

import "slices"

// place is room for one part on a line.
type place struct {
	line     *line
	index    int // of the line
	slot     slot
	required bool

	part *part // nil if it stays empty
	fit  comparison
	// unplaced says that the part's slot cannot be compared with the place's, and misplaced that it is another.
	unplaced, misplaced bool
}

// The costs of a matching. Each outweighs any sum of those below it, so the fewest findings win, and of those
// the ones in which a part is most like its line.
const (
	costForbidden = 1 << 50
	costFinding   = 1 << 40
	costMismatch  = 1 << 28 // for each property
	costUntold    = 3 << 14
	costSlow      = 2 << 14 // A link that is slow says more than one whose speed is not known.
	costLoose     = 1       // for each property that a line leaves open, so that strict lines are filled first
)

// matching puts the parts of one kind on the lines of an order.
type matching struct {
	parts  []*part
	places []place
	extra  []*part

	comparisons [][]comparison // by part and line
	slotOf      []int          // for each part, the place that names its slot, or -1
	// slotsAgree says that some part is in a slot that the order names, so that the two label slots alike.
	slotsAgree bool
}

// match pairs parts with places as sets: neither their order nor that of the lines decides what is found.
func match(lines []*line, parts []*part, compare func(*line, *part) comparison) *matching {
	m := &matching{parts: parts, places: placesOf(lines, len(parts))}
	for _, p := range parts {
		row := make([]comparison, len(lines))
		for i, l := range lines {
			row[i] = compare(l, p)
		}
		m.comparisons = append(m.comparisons, row)
	}
	m.findSlots()
	// The columns after the places stand for being extra.
	for column, i := range assign(len(parts), len(m.places)+len(parts), m.cost) {
		switch {
		case i < 0:
		case column >= len(m.places):
			m.extra = append(m.extra, parts[i])
		default:
			at := &m.places[column]
			at.part = parts[i]
			at.fit = m.comparisons[i][at.index]
			at.unplaced, at.misplaced = m.slotFit(i, column)
		}
	}
	return m
}

func placesOf(lines []*line, parts int) (places []place) {
	for index, l := range lines {
		for i := range max(l.count.Min, min(l.count.Max, int64(parts))) {
			at := place{line: l, index: index, required: i < l.count.Min}
			if l.slots != nil {
				at.slot = l.slots[i]
			}
			places = append(places, at)
		}
	}
	return places
}

// findSlots pairs each part with the place that has its slot's label, and then those whose labels end alike.
func (m *matching) findSlots() {
	m.slotOf = slices.Repeat([]int{-1}, len(m.parts))
	if !slices.ContainsFunc(m.places, func(at place) bool { return at.slot.key != "" }) {
		return
	}
	partKeys := make([]string, len(m.parts))
	for i, p := range m.parts {
		partKeys[i] = slotKey(p.Slot)
	}
	placeKeys := make([]string, len(m.places))
	for i, at := range m.places {
		placeKeys[i] = at.slot.key
	}
	for _, alike := range []func(a, b string) bool{func(a, b string) bool { return a != "" && a == b }, endsAlike} {
		for i, key := range partKeys {
			column := onlyOne(placeKeys, key, alike)
			if column >= 0 && onlyOne(partKeys, placeKeys[column], alike) == i {
				m.slotOf[i] = column
				m.slotsAgree = true
				partKeys[i] = ""
				placeKeys[column] = ""
			}
		}
	}
	// A part that may be in one of several named slots is not known to be in a wrong one.
	for i, key := range partKeys {
		if slices.ContainsFunc(placeKeys, func(other string) bool { return endsAlike(key, other) }) {
			m.slotOf[i] = ambiguousSlot
		}
	}
}

const ambiguousSlot = -2

// onlyOne returns the index of the key that is like the given one, or -1 if there are none or several.
func onlyOne(keys []string, key string, alike func(a, b string) bool) int {
	found := -1
	for i, other := range keys {
		if !alike(key, other) {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = i
	}
	return found
}

func (m *matching) slotFit(i, column int) (unplaced, misplaced bool) {
	if m.places[column].slot.key == "" || m.slotOf[i] == column {
		return false, false
	}
	unplaced = !m.slotsAgree || m.parts[i].Slot == "" || m.slotOf[i] == ambiguousSlot
	return unplaced, !unplaced
}

func (m *matching) cost(i, column int) int64 {
	if m.slotOf[i] >= 0 && m.slotOf[i] != column {
		return costForbidden
	}
	if column >= len(m.places) {
		return costFinding
	}
	at := &m.places[column]
	c := m.comparisons[i][at.index]
	unplaced, misplaced := m.slotFit(i, column)
	cost := costLoose * int64(propertyCount-at.line.strictness())
	switch worst := c.worst(); {
	case worst == differs && !at.required:
		return costForbidden
	case worst == differs || misplaced:
		cost += costFinding + costMismatch*int64(c.count(differs))
	case c.count(tooSlow) > 0:
		cost += costSlow
	case worst == untold || unplaced:
		cost += costUntold
	}
	if at.required {
		cost -= costFinding // It is not missing, then.
	}
	return cost
}

package acceptance

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/acceptance/amount"
)

// readLines reads a list of parts. An empty list expects that there are none.
func (o *order) readLines(kind *partKind, e entry) error {
	items := e.items()
	if len(items) > maxParts {
		return e.errorf("%s has more than the limit of %d lines", e.key, maxParts)
	}
	lines := []*line{}
	slots := map[string]bool{}
	required := int64(0)
	for _, item := range items {
		l := &line{}
		if err := item.each(kind.keys, func(e entry) error { return l.read(kind, e, slots) }); err != nil {
			return err
		}
		if err := l.settleCount(); err != nil {
			return item.errorf("%w", err)
		}
		if required += l.count.Min; required > maxParts {
			return item.errorf("%s asks for more than the limit of %d parts", e.key, maxParts)
		}
		lines = append(lines, l)
	}
	o.lines[kind] = lines
	return nil
}

// read takes one key of a line. slots has the keys of those that the list has named so far.
func (l *line) read(kind *partKind, e entry, slots map[string]bool) (err error) {
	switch e.key {
	case "count":
		var text string
		if text, err = e.text(); err != nil {
			return err
		}
		l.count, err = amount.Count.Parse(text)
		return e.wrap(err)
	case "slots":
		return e.eachText(maxParts, func(label string) error { return l.addSlot(label, slots) })
	case "size":
		l.sizes, err = e.ranges(kind.size)
	case "speed":
		l.speeds, err = e.ranges(kind.speed)
		if kind == moduleKind {
			allowFaster(l.speeds)
		}
	case "type":
		return e.eachText(maxAlternatives, func(text string) error { return l.addType(kind, text) })
	default:
		l.models, err = e.models()
	}
	return err
}

// allowFaster lets memory run faster than was asked, and gives a bare number its unit.
func allowFaster(speeds []amount.Range) {
	for i, speed := range speeds {
		speeds[i].Max = amount.Unlimited
		if strings.Trim(speed.Text, "0123456789") == "" {
			speeds[i].Text += " MT/s"
		}
	}
}

func (l *line) addSlot(label string, named map[string]bool) error {
	key := slotKey(label)
	if named[key] {
		return fmt.Errorf("%.60q is named twice", label)
	}
	if l.slots == nil && strings.Contains(label, ", ") {
		return fmt.Errorf("%.60q looks like several; write them as a list, such as [A1, A2]", label)
	}
	named[key] = true
	l.slots = append(l.slots, slot{label: label, key: key})
	return nil
}

func (l *line) addType(kind *partKind, text string) error {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(text) {
		if kind == diskKind && !slices.Contains(diskTypes, word) {
			return fmt.Errorf("%.60q is no type of disk%s", word, suggestion(word, diskTypes))
		}
	}
	if kind == moduleKind && strings.Contains(text, " ") {
		return errors.New("that of a module is one word, such as DDR5")
	}
	l.types = append(l.types, text)
	return nil
}

// settleCount gives a line without a count the number of its slots, or 1.
func (l *line) settleCount() error {
	slots := int64(len(l.slots))
	switch {
	case l.count.Text == "":
		l.count = amount.Range{Min: max(slots, 1), Max: max(slots, 1)}
	case slots > 0 && (l.count.Min != slots || l.count.Max != slots):
		return fmt.Errorf("the count is %s, but %d slots are named; name one for each part, or none", l.count.Text, slots)
	}
	return nil
}

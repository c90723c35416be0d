package acceptance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"muster/internal/hardware/acceptance/amount"
	"muster/internal/platform/spelling"
	"muster/internal/platform/textfile"
)

// This file walks YAML by hand, so that every error has its line and a version such as 2.10 stays as it was written.

const (
	maxValueBytes   = 300
	maxAlternatives = 64
)

var (
	codeFence   = regexp.MustCompile("(?m)^```.*$")
	indentation = regexp.MustCompile(`(?m)^[ \t]+`)
)

// asPasted undoes what a web page, a chat or an editor adds to YAML, and keeps the numbers of the lines.
// A tab that meant another depth cannot be misread, as each depth has keys or values of its own.
func asPasted(text string) string {
	text = codeFence.ReplaceAllString(strings.ReplaceAll(text, "\u00a0", " "), "")
	return indentation.ReplaceAllStringFunc(text, func(spaces string) string { return strings.ReplaceAll(spaces, "\t", "  ") })
}

// entry is a key with its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func (e entry) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", e.line, fmt.Errorf(format, args...))
}

// wrap gives an error the entry's line and key. It passes nil through.
func (e entry) wrap(err error) error {
	if err == nil {
		return nil
	}
	return e.errorf("%s: %w", e.key, err)
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// each visits the entries of a mapping. With keys, it refuses any other, and ignores their case.
func (e entry) each(keys []string, visit func(entry) error) error {
	if e.value.Kind != yaml.MappingNode {
		if keys == nil {
			return e.errorf("%s needs lines of the form KEY: VALUE", e.key)
		}
		return e.errorf("%s needs lines of the form KEY: VALUE, with the keys %s", e.key, strings.Join(keys, ", "))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(e.value.Content, 2) {
		key, err := entry{key: "a key", line: pair[0].Line, value: resolved(pair[0])}.text()
		if err != nil {
			return err
		}
		inner := entry{key: key, line: pair[0].Line, value: resolved(pair[1])}
		if keys != nil {
			inner.key = strings.ToLower(key)
			if !slices.Contains(keys, inner.key) {
				return inner.errorf("unknown key %.60q in %s%s", key, e.key, suggestion(inner.key, keys))
			}
		}
		if first, isRepeated := lines[inner.key]; isRepeated {
			return inner.errorf("%s is given twice; it is in line %d too", inner.key, first)
		}
		lines[inner.key] = inner.line
		if err := visit(inner); err != nil {
			return err
		}
	}
	return nil
}

func suggestion(word string, known []string) string {
	if nearest, edits := spelling.Nearest(word, known); edits <= 2 {
		return "; did you mean " + nearest + "?"
	}
	return "; it can be " + strings.Join(known, ", ")
}

// items returns the entries of a list. Any other value is a list of itself.
func (e entry) items() []entry {
	if e.value.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	items := make([]entry, len(e.value.Content))
	for i, item := range e.value.Content {
		items[i] = entry{key: e.key, line: item.Line, value: resolved(item)}
	}
	return items
}

func (e entry) text() (string, error) {
	text := strings.Join(strings.Fields(textfile.Tidy(e.value.Value)), " ")
	switch {
	case e.value.Kind != yaml.ScalarNode:
		return "", e.errorf("%s needs a single value here", e.key)
	case e.value.ShortTag() == "!!null" || text == "":
		return "", e.errorf("%s has no value; give it one, or take it out", e.key)
	case len(text) > maxValueBytes:
		return "", e.errorf("%s is longer than the limit of %d bytes", e.key, maxValueBytes)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", e.errorf("%s has a control character", e.key)
	}
	return text, nil
}

// eachText visits one value, or each of a list of up to limit.
func (e entry) eachText(limit int, visit func(text string) error) error {
	items := e.items()
	if len(items) == 0 {
		return e.errorf("%s is an empty list; give it a value, or take it out", e.key)
	}
	if len(items) > limit {
		return e.errorf("%s has more than the limit of %d values", e.key, limit)
	}
	for _, item := range items {
		text, err := item.text()
		if err != nil {
			return err
		}
		if err := visit(text); err != nil {
			return item.wrap(err)
		}
	}
	return nil
}

func (e entry) ranges(scale amount.Scale) (ranges []amount.Range, err error) {
	err = e.eachText(maxAlternatives, func(text string) error {
		r, err := scale.Parse(text)
		ranges = append(ranges, r)
		return err
	})
	return ranges, err
}

package rules

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
)

const (
	maxShownItems  = 8
	maxShownLength = 100
)

// summarize writes the value of a field in a line or so, without secrets. It is short because every run stores it.
func summarize(field string, value any) string {
	var items []string
	switch v := value.(type) {
	case []any:
		for _, item := range v[:min(len(v), maxShownItems)] {
			items = append(items, summarizeItem(field, item))
		}
		return "[" + joinWithEllipsis(items, len(v)) + "]"
	case jsondoc.Object:
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), maxShownItems)] {
			items = append(items, summarizeItem("", key)+": "+summarizeItem(field+"."+key, v[key]))
		}
		return "{" + joinWithEllipsis(items, len(v)) + "}"
	}
	return summarizeItem(field, value)
}

func joinWithEllipsis(items []string, total int) string {
	if total > len(items) {
		items = append(items, "...")
	}
	return strings.Join(items, ", ")
}

func summarizeItem(field string, value any) string {
	switch value.(type) {
	case []any:
		return "[...]"
	case jsondoc.Object:
		return "{...}"
	}
	return shorten(literal(effect.Masked(field, value)))
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxShownLength {
		return string(runes[:maxShownLength]) + "..."
	}
	return text
}

package rules

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
)

const (
	briefItems = 8
	briefText  = 100
)

// brief writes the value of a field in a line or so, without secrets. Every run stores these.
func brief(field string, value any) string {
	var items []string
	switch v := value.(type) {
	case []any:
		for _, item := range v[:min(len(v), briefItems)] {
			items = append(items, briefItem(field, item))
		}
		return "[" + joinSome(items, len(v)) + "]"
	case jsondoc.Object:
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), briefItems)] {
			items = append(items, briefItem("", key)+": "+briefItem(field+"."+key, v[key]))
		}
		return "{" + joinSome(items, len(v)) + "}"
	}
	return briefItem(field, value)
}

func joinSome(items []string, total int) string {
	if total > len(items) {
		items = append(items, "...")
	}
	return strings.Join(items, ", ")
}

func briefItem(field string, value any) string {
	switch value.(type) {
	case []any:
		return "[...]"
	case jsondoc.Object:
		return "{...}"
	}
	return shorten(literal(effect.Masked(field, value)))
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > briefText {
		return string(runes[:briefText]) + "..."
	}
	return text
}

package inventory

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

const (
	maxWarnings      = 50
	maxWarningLength = 300
)

// Warnings collects notes for the operator about a report. Whatever the report
// holds, they are few, short, printable and free of secrets.
type Warnings struct {
	list    []string
	dropped int
}

// Addf adds a warning, unless it is there already.
func (w *Warnings) Addf(format string, args ...any) {
	if len(w.list) == maxWarnings {
		w.dropped++
		return
	}
	text := Excerpt(fmt.Sprintf(format, args...), maxWarningLength)
	if !slices.Contains(w.list, text) {
		w.list = append(w.list, text)
	}
}

// List returns the warnings, and a last one that counts those left out.
func (w *Warnings) List() []string {
	if w.dropped == 0 {
		return slices.Clone(w.list)
	}
	return append(slices.Clone(w.list), fmt.Sprintf("and %d more warnings", w.dropped))
}

// Excerpt makes text from a report fit to show: one line of at most limit bytes,
// with its secrets masked and nothing that a terminal would act on.
func Excerpt(text string, limit int) string {
	// Masking is slow, so it sees only a little more than can be shown.
	text = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text[:min(len(text), 4*limit)])
	text = strings.TrimSpace(secret.MaskText(text))
	if len(text) <= limit {
		return text
	}
	end := limit - len("...")
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "..."
}

// describe names a bad value in a warning.
func describe(path string, value any) string {
	switch v := value.(type) {
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case jsondoc.Object:
		return "an object"
	case string:
		if secret.IsKey(path) {
			return "text"
		}
		return `"` + Excerpt(v, 40) + `"`
	}
	return Excerpt(fmt.Sprint(value), 40)
}

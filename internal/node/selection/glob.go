package selection

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/platform/fault"
)

// glob is a pattern with *, ? and [a-z], as in a shell.
type glob string

const maxGlobLength = 256

// IsGlob reports whether a text is a pattern. No node's name can be one.
func IsGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

func parseGlob(text string) (glob, error) {
	if len(text) > maxGlobLength {
		return "", fault.Invalid.Errorf("a glob may have at most %d characters", maxGlobLength)
	}
	if _, err := path.Match(glob(text).pattern(), ""); err != nil {
		return "", fault.Invalid.Errorf("%q is not a glob; write one such as r1-* or r[1-3]-0?", text)
	}
	return glob(text), nil
}

// pattern is for path.Match, which writes [!a] as [^a].
func (g glob) pattern() string { return withoutSlashes(strings.ReplaceAll(string(g), "[!", "[^")) }

func (g glob) matches(text string) bool {
	matched, _ := path.Match(g.pattern(), withoutSlashes(text)) // parseGlob has checked the pattern.
	return matched
}

// prefix is the text with which every match begins.
func (g glob) prefix() string {
	return string(g[:strings.IndexAny(string(g), `*?[\`)])
}

// notPlainText matches an escaped character, a class, a wildcard, or what stands for a slash.
var notPlainText = regexp.MustCompile(`(?s)\\.|\[(\\.|[^\]\\])*\]|[*?\x00]`)

// longestPart is the longest text that every match has within it.
func (g glob) longestPart() string {
	return slices.MaxFunc(notPlainText.Split(g.pattern(), -1), func(a, b string) int { return len(a) - len(b) })
}

// withoutSlashes lets * match a slash, which is nothing special in a model's name.
func withoutSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

package python

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// Search compiles a pattern as re.search reads it.
func Search(pattern string) (*regexp.Regexp, error) { return compile(pattern, "%s") }

// Match compiles a pattern as re.match reads it: anchored at the start.
func Match(pattern string) (*regexp.Regexp, error) { return compile(pattern, `\A(?:%s)`) }

func compile(pattern, wrapper string) (*regexp.Regexp, error) {
	translated, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	// Parsed alone first, or the wrapper would balance a pattern such as a)(b.
	_, err = syntax.Parse(translated, syntax.Perl)
	if err != nil {
		var problem *syntax.Error
		if errors.As(err, &problem) {
			err = errors.New(problem.Code.String())
		}
		return nil, fmt.Errorf("not a regular expression: %w", err)
	}
	return regexp.Compile(fmt.Sprintf(wrapper, translated))
}

// unsupported lists what needs backtracking, or has no counterpart in Go.
var unsupported = []struct {
	start *regexp.Regexp
	name  string
}{
	{start: regexp.MustCompile(`^\(\?[=!]`), name: "look-ahead"},
	{start: regexp.MustCompile(`^\(\?<[=!]`), name: "look-behind"},
	{start: regexp.MustCompile(`^(\\[1-9]|\(\?P=)`), name: "a back-reference"},
	{start: regexp.MustCompile(`^\(\?\(`), name: "a conditional"},
	{start: regexp.MustCompile(`^\(\?>`), name: "an atomic group"},
	{start: regexp.MustCompile(`^([*+?]|\{\d*,?\d*\})\+`), name: "a possessive repeat"},
	{start: regexp.MustCompile(`^\(\?#`), name: "a comment"},
	{start: regexp.MustCompile(`^\(\?[ims]*[xauL]`), name: "a flag other than i, m and s"},
}

var (
	multiline            = regexp.MustCompile(`\(\?[is]*m`)
	repeatWithoutMinimum = regexp.MustCompile(`^\{,\d*\}`)
	classStart           = regexp.MustCompile(`^\[\^?\]?`)
	codePoint            = regexp.MustCompile(`^\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})`)
	unicodeSets          = map[rune]string{'d': `\p{Nd}`, 'w': `\p{L}\p{N}_`, 's': `\t-\r\x1c-\x1f\x85\p{Z}`}
)

// translate rewrites a Python pattern in Go's syntax.
func translate(pattern string) (string, error) {
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
		for _, feature := range unsupported {
			if !inClass && feature.start.MatchString(rest) {
				return "", fmt.Errorf("the pattern uses %s, which Go's regular expressions do not have", feature.name)
			}
		}
		read := rest[:1]
		written := rest[:1]
		switch {
		case read == `\`:
			var err error
			read, written, err = translateEscape(rest, inClass)
			if err != nil {
				return "", err
			}
		case inClass && read == "[":
			written = `\[` // Python has no [:alpha:]
		case inClass:
			inClass = read != "]"
		case read == "[":
			read = classStart.FindString(rest)
			written = read
			inClass = true
		case read == "$" && !multiline.MatchString(pattern):
			written = `(?:\n?\z)`
		case repeatWithoutMinimum.MatchString(rest):
			written = "{0"
		}
		out.WriteString(written)
		rest = rest[len(read):]
	}
	return out.String(), nil
}

// translateEscape returns the escape at the start of rest, and what to write for it.
func translateEscape(rest string, inClass bool) (read, written string, err error) {
	read = codePoint.FindString(rest)
	if read != "" {
		return read, `\x{` + read[2:] + `}`, nil
	}
	letter, size := utf8.DecodeRuneInString(rest[1:])
	read = rest[:1+size]
	switch {
	case strings.ContainsRune("dwsDWS", letter):
		written = classMembers(letter)
		if !inClass {
			written = "[" + written + "]"
		}
		return read, written, nil
	case strings.ContainsRune("pPQECN", letter):
		return "", "", fmt.Errorf("the escape %s is not supported", read)
	case letter == 'Z':
		return read, `\z`, nil
	case letter == 'b' && inClass:
		return read, `\x08`, nil
	case size > 1:
		return read, string(letter), nil
	}
	return read, read, nil
}

// classMembers spells out \w or \W for use between brackets. In Python they cover all of Unicode.
func classMembers(letter rune) string {
	if set, ok := unicodeSets[letter]; ok {
		return set
	}
	complement, _ := syntax.Parse("[^"+unicodeSets[letter+'a'-'A']+"]", syntax.Perl) // the sets are valid
	var out strings.Builder
	for i := 0; i < len(complement.Rune); i += 2 {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, complement.Rune[i], complement.Rune[i+1])
	}
	return out.String()
}

package python

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// Format is a parsed str.format string whose one variable is data.
type Format []piece

// piece is literal text, or a replacement field if it has a name.
type piece struct {
	literal    string
	name       string // as written: data[inventory][cpu]
	keys       []string
	conversion string
	spec       *spec
}

// NullError says that a replacement field is null. Python would write the word None.
type NullError struct{ Field string }

func (e *NullError) Error() string { return e.Field + " is null" }

var (
	fieldPattern = regexp.MustCompile(`^\{(data(?:\[[^\]]+\])*)(?:!([sra]))?(?::([^{}]*))?\}`)
	keyPattern   = regexp.MustCompile(`\[([^\]]+)\]`)
)

// ParseFormat checks a format string. Its errors do not quote it, as it may be a password.
func ParseFormat(text string) (Format, error) { return parseFormat(text, fieldPattern) }

func parseFormat(text string, fieldPattern *regexp.Regexp) (Format, error) {
	var format Format
	for rest := text; rest != ""; {
		brace := strings.IndexAny(rest, "{}")
		switch {
		case brace < 0:
			return append(format, piece{literal: rest}), nil
		case brace+1 < len(rest) && rest[brace+1] == rest[brace]:
			format = append(format, piece{literal: rest[:brace+1]})
			rest = rest[brace+2:]
			continue
		}
		found := fieldPattern.FindStringSubmatch(rest[brace:])
		if found == nil {
			return nil, fmt.Errorf("the brace at position %d starts no field such as {data[inventory][hostname]}; write {{ and }} for the braces themselves",
				len(text)-len(rest)+brace+1)
		}
		field := piece{name: found[1], conversion: found[2]}
		for _, key := range keyPattern.FindAllStringSubmatch(found[1], -1) {
			field.keys = append(field.keys, key[1])
		}
		if found[3] != "" {
			var err error
			field.spec, err = parseSpec(found[3])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", field.name, err)
			}
		}
		format = append(format, piece{literal: rest[:brace]}, field)
		rest = rest[brace+len(found[0]):]
	}
	return format, nil
}

// Fill writes the string out. What it takes from data is never read as a format.
func (f Format) Fill(data any) (string, error) {
	return f.fill(func(p piece) (any, error) { return p.valueIn(data) })
}

func (f Format) fill(valueOf func(piece) (any, error)) (string, error) {
	var out strings.Builder
	for _, p := range f {
		if p.name == "" {
			out.WriteString(p.literal)
			continue
		}
		value, err := valueOf(p)
		if err != nil {
			return "", err
		}
		text, err := p.text(value)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func (p piece) valueIn(value any) (_ any, err error) {
	for _, key := range p.keys {
		value, err = item(value, key)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	if value == nil {
		return nil, &NullError{Field: p.name}
	}
	return value, nil
}

func (p piece) text(value any) (string, error) {
	switch p.conversion {
	case "s":
		value = Text(value)
	case "r":
		value = repr(value)
	case "a":
		value = nonASCII.ReplaceAllStringFunc(repr(value), func(c string) string { return escaped([]rune(c)[0]) })
	}
	if p.spec == nil {
		return Text(value), nil
	}
	text, err := p.spec.apply(value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.name, err)
	}
	return text, nil
}

var nonASCII = regexp.MustCompile(`[^\x00-\x7f]`)

// ErrNoKey is Python's KeyError.
var ErrNoKey = errors.New("there is no key")

// item is value[key].
func item(value any, key string) (any, error) {
	index, err := strconv.ParseUint(key, 10, 31)
	isIndex := err == nil
	switch v := value.(type) {
	case jsondoc.Object:
		if child, ok := v[key]; ok {
			return child, nil
		}
		return nil, fmt.Errorf("%w %q", ErrNoKey, key)
	case []any:
		if isIndex && int(index) < len(v) {
			return v[index], nil
		}
	case string:
		runes := []rune(v)
		if isIndex && int(index) < len(runes) {
			return string(runes[index]), nil
		}
	}
	return nil, errors.New(TypeName(value) + " has no item " + key)
}

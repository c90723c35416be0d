package python

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"muster/internal/platform/jsondoc"
)

var (
	anyFieldPattern = regexp.MustCompile(`^\{([A-Za-z_]\w*(?:\[[^\]]+\]|\.[^.\[{}!:]+)*)(?:!([sra]))?(?::([^{}]*))?\}`)
	stepPattern     = regexp.MustCompile(`\[[^\]]+\]|\.?[^.\[]+`)
)

// Interpolate is text.format(**variables). Only the variable named withAttributes is read by .name, as the others are
// plain dicts to Python. A variable or a key that is absent gives ErrNoKey.
func Interpolate(text string, variables jsondoc.Object, withAttributes string) (string, error) {
	format, err := parseFormat(text, anyFieldPattern)
	if err != nil {
		return "", err
	}
	return format.fill(func(p piece) (any, error) { return lookUp(p.name, variables, withAttributes) })
}

func lookUp(field string, variables jsondoc.Object, withAttributes string) (value any, err error) {
	steps := stepPattern.FindAllString(field, -1)
	value = variables
	for i, step := range steps {
		name, isAttribute := strings.CutPrefix(step, ".")
		if isAttribute && (i != 1 || steps[0] != withAttributes) {
			return nil, fmt.Errorf("%s has no attribute %s", TypeName(value), name)
		}
		value, err = item(value, strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
		if isAttribute && errors.Is(err, ErrNoKey) {
			return nil, fmt.Errorf("%s has no attribute %s", withAttributes, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return value, nil
}

// IsTrue is bool(value).
func IsTrue(value any) bool {
	switch v := value.(type) {
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case jsondoc.Object:
		return len(v) > 0
	}
	return value != nil && !Equal(value, false)
}

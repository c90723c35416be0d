// Package python gives JSON values the meaning that they have in Python: as text, as
// numbers, in comparisons, format strings and regular expressions. Existing
// ironic-inspector rules were written against that meaning.
package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// IsFloat reports whether a number is written as a float: 4.0 is, and 4 is not.
func IsFloat(n json.Number) bool { return strings.ContainsAny(string(n), ".eE") }

// TypeName names a value's JSON type, with its article, for messages.
func TypeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case json.Number:
		return "a number"
	case []any:
		return "a list"
	}
	return "an object"
}

const (
	digits    = `\d+(?:_\d+)*`
	maxDigits = 4300 // Python's own limit; conversion is quadratic
)

var (
	intPattern   = regexp.MustCompile(`^[+-]?` + digits + `$`)
	floatPattern = regexp.MustCompile(`^[+-]?(?:` + digits + `(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:[eE][+-]?` + digits + `)?$`)
)

// Int is int(value).
func Int(value any) (*big.Int, error) {
	var text string
	switch v := value.(type) {
	case bool:
		if v {
			return big.NewInt(1), nil
		}
		return big.NewInt(0), nil
	case json.Number:
		f, err := v.Float64()
		if err == nil && IsFloat(v) {
			whole, _ := big.NewFloat(f).Int(nil)
			return whole, nil
		}
		text = string(v)
	case string:
		text = strings.TrimSpace(v)
	}
	if small, err := strconv.ParseInt(text, 10, 64); err == nil {
		return big.NewInt(small), nil
	}
	if len(text) > maxDigits || !intPattern.MatchString(text) {
		return nil, fmt.Errorf("the field holds %s that cannot be read as an integer", TypeName(value))
	}
	whole, _ := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), 10)
	return whole, nil
}

// Float is float(value), except that it refuses the words inf and nan.
func Float(value any) (float64, error) {
	var text string
	switch v := value.(type) {
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	case json.Number:
		text = string(v)
	case string:
		text = strings.TrimSpace(v)
	}
	if !floatPattern.MatchString(text) {
		return 0, fmt.Errorf("the field holds %s that cannot be read as a number", TypeName(value))
	}
	f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64) // out of range is infinite
	return f, nil
}

func isNumeric(value any) bool {
	_, isNumber := value.(json.Number)
	_, isBool := value.(bool)
	return isNumber || isBool
}

// Equal is a == b, by which 1, 1.0 and true are equal.
func Equal(a, b any) bool {
	switch left := a.(type) {
	case nil:
		return b == nil
	case []any:
		right, ok := b.([]any)
		return ok && slices.EqualFunc(left, right, Equal)
	case jsondoc.Object:
		right, ok := b.(jsondoc.Object)
		return ok && maps.EqualFunc(left, right, Equal)
	}
	order, err := Compare(a, b)
	return err == nil && order == 0
}

// Compare orders two numbers, two texts or two lists.
func Compare(a, b any) (int, error) {
	if isNumeric(a) && isNumeric(b) {
		return compareNumbers(a, b), nil
	}
	switch left := a.(type) {
	case string:
		if right, ok := b.(string); ok {
			return strings.Compare(left, right), nil
		}
	case []any:
		if right, ok := b.([]any); ok {
			for i := range min(len(left), len(right)) {
				if !Equal(left[i], right[i]) {
					return Compare(left[i], right[i])
				}
			}
			return cmp.Compare(len(left), len(right)), nil
		}
	}
	return 0, fmt.Errorf("%s cannot be ordered against %s", TypeName(a), TypeName(b))
}

// compareNumbers is exact for integers that a float cannot tell apart.
func compareNumbers(a, b any) int {
	left, _ := Float(a)
	right, _ := Float(b)
	wholeLeft, errLeft := Int(a)
	wholeRight, errRight := Int(b)
	if left != right || errLeft != nil || errRight != nil {
		return cmp.Compare(left, right)
	}
	return wholeLeft.Cmp(wholeRight)
}

// Package python gives JSON values the meaning that they have in Python: as text, as
// numbers, in comparisons, format strings and regular expressions. Existing
// ironic-inspector rules were written against that meaning.
package python

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/platform/jsondoc"
)

// Text is str(value). An object's keys come out sorted.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return repr(value)
}

func repr(value any) string {
	var out strings.Builder
	writeRepr(&out, value)
	return out.String()
}

func writeRepr(out *strings.Builder, value any) {
	switch v := value.(type) {
	case nil:
		out.WriteString("None")
	case bool:
		out.WriteString(map[bool]string{true: "True", false: "False"}[v])
	case string:
		writeQuoted(out, v)
	case json.Number:
		if IsFloat(v) {
			f, _ := v.Float64() // out of range is infinite, in Python too
			out.WriteString(floatText(f))
		} else {
			out.WriteString(string(v))
		}
	case []any:
		out.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				out.WriteString(", ")
			}
			writeRepr(out, item)
		}
		out.WriteByte(']')
	case jsondoc.Object:
		out.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				out.WriteString(", ")
			}
			writeQuoted(out, key)
			out.WriteString(": ")
			writeRepr(out, v[key])
		}
		out.WriteByte('}')
	}
}

func writeQuoted(out *strings.Builder, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\'' || r == '\\' }) {
		out.WriteByte('\'')
		out.WriteString(text)
		out.WriteByte('\'')
		return
	}
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	out.WriteRune(quote)
	for _, r := range text {
		switch {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			out.WriteString(escaped(r))
		}
	}
	out.WriteRune(quote)
}

func escaped(r rune) string {
	switch {
	case r == '\n' || r == '\r' || r == '\t':
		return strings.Trim(strconv.QuoteRune(r), "'")
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func floatText(f float64) string {
	if math.IsInf(f, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+"))
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return withPoint(strconv.FormatFloat(f, 'f', -1, 64))
}

func withPoint(number string) string {
	if strings.ContainsAny(number, ".e") {
		return number
	}
	return number + ".0"
}

// IsFloat tells 4.0 from 4.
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
		return big.NewInt(map[bool]int64{true: 1}[v]), nil
	case json.Number:
		if f, err := v.Float64(); err == nil && IsFloat(v) {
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

// Float is float(value), but for the words inf and nan.
func Float(value any) (float64, error) {
	var text string
	switch v := value.(type) {
	case bool:
		return map[bool]float64{true: 1}[v], nil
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

package python

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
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
		if v {
			out.WriteString("True")
		} else {
			out.WriteString("False")
		}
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
	mayNeedEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '\'' || r == '\\' }
	if !strings.ContainsFunc(text, mayNeedEscape) {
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

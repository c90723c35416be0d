package inventory

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// asList reads a list. For a list of text it also accepts words in one string, and for
// a list of objects a single object, or objects keyed by name.
func asList(value any, item reflect.Type) ([]any, bool) {
	switch v := value.(type) {
	case []any:
		return v, true
	case string:
		if item.Kind() != reflect.String {
			return nil, false
		}
		var words []any
		for word := range strings.FieldsSeq(strings.ReplaceAll(v, ",", " ")) {
			words = append(words, word)
			if len(words) > maxListLength {
				break
			}
		}
		return words, true
	case jsondoc.Object:
		return objectsOf(v), item.Kind() == reflect.Struct
	}
	return nil, false
}

// objectsOf turns objects keyed by name into a list, and any other object into a list of one.
func objectsOf(doc jsondoc.Object) []any {
	var items []any
	for _, name := range slices.Sorted(maps.Keys(doc)) {
		item, ok := doc[name].(jsondoc.Object)
		if !ok {
			return []any{doc}
		}
		if item["name"] == nil {
			item["name"] = name
		}
		items = append(items, item)
	}
	return items
}

// storeAs converts a value with read and stores it in field. It returns the converted value, or nil.
func storeAs[T any](field *T, value any, read func(any) (T, bool)) any {
	converted, ok := read(value)
	if !ok {
		return nil
	}
	*field = converted
	return converted
}

func storeWhole(into reflect.Value, value any) any {
	n, ok := asWhole(value)
	if !ok || into.OverflowInt(n) {
		return nil
	}
	into.SetInt(n)
	return jsondoc.Int(n)
}

func storeFraction(field *float64, value any) any {
	text, _ := asText(value)
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || number < 0 || number >= math.MaxInt64 {
		return nil
	}
	*field = number
	return json.Number(strconv.FormatFloat(number, 'g', -1, 64))
}

func storeTLV(field *TLV, value any) any {
	pair, _ := value.([]any)
	if len(pair) != 2 {
		return nil
	}
	kind, isNumber := asWhole(pair[0])
	text, isText := asText(pair[1])
	if !isNumber || !isText || kind > 127 {
		return nil
	}
	*field = TLV{Type: int(kind), Value: text}
	return []any{jsondoc.Int(kind), text}
}

func asText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, len(v) <= maxTextLength
	case json.Number:
		return string(v), len(v) <= maxTextLength
	}
	return "", false
}

func asBool(value any) (parsed, ok bool) {
	if b, ok := value.(bool); ok {
		return b, true
	}
	text, _ := asText(value)
	return jsondoc.ParseBool(text)
}

// asWhole reads a count or a size. A fraction is rounded down.
func asWhole(value any) (int64, bool) {
	text, _ := asText(value)
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, n >= 0
	}
	f, err := strconv.ParseFloat(text, 64)
	if err == nil && f >= 0 && f < math.MaxInt64 {
		return int64(f), true
	}
	return 0, false
}

// isBlank reports whether a value is one of the ways to say "unknown".
func isBlank(value any) bool {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return len(v) == 0
	case jsondoc.Object:
		return len(v) == 0
	}
	return value == nil
}

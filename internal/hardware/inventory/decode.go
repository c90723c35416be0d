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

// Limits far above any real machine's. They bound the memory that a report takes once decoded.
const (
	maxValues     = 500_000
	maxKeys       = 1000
	maxListLength = 8192
	maxTextLength = 4096
)

// decoder fills structs from JSON whose types cannot be trusted. It converts what
// has an evident meaning and skips the rest with a warning. On the way it mends the
// free-form copy likewise, keeping the nulls and the keys it does not know.
type decoder struct {
	warnings Warnings
	budget   int // JSON values that may still be decoded
}

func newDecoder() *decoder { return &decoder{budget: maxValues} }

// object decodes valid JSON into a struct, and returns its mended free-form copy.
func (d *decoder) object(path string, data []byte, into any, skip ...string) jsondoc.Object {
	doc := jsondoc.Object{}
	for m := range members(data) {
		var value any
		switch {
		case slices.Contains(skip, m.key):
		case len(doc) == maxKeys:
			d.warnings.Addf("some keys were skipped: the report holds too many")
		case m.values > d.budget:
			d.warnings.Addf("%s was skipped: the report holds too many values", join(path, m.key))
		case jsondoc.Decode(m.value, &value) == nil:
			d.budget -= m.values
			doc[m.key] = value
		}
	}
	d.fields(path, doc, reflect.ValueOf(into).Elem())
	return doc
}

// join names a value in warnings.
func join(path, key string) string {
	key = key[:min(len(key), 64)]
	if path == "" {
		return key
	}
	return path + "." + key
}

// value stores what it can of a value. It returns the mended value, or nil if it was of no use.
func (d *decoder) value(path string, value any, into reflect.Value) any {
	if value == nil {
		return nil
	}
	if list, ok := value.([]any); ok && len(list) == 1 && into.Kind() != reflect.Slice {
		value = list[0]
	}
	mended, want := d.convert(path, value, into)
	if mended == nil && !isBlank(value) {
		d.warnings.Addf("%s was skipped: %s is not %s", path, describe(path, value), want)
	}
	return mended
}

func (d *decoder) convert(path string, value any, into reflect.Value) (mended any, want string) {
	switch field := into.Addr().Interface().(type) {
	case *string:
		return store(field, value, asText), "text of at most 4096 bytes"
	case *bool:
		return store(field, value, asBool), "true or false"
	case *TLV:
		return storeTLV(field, value), `an LLDP field such as [5, "7377"]`
	case *any:
		*field = value
		return value, ""
	case *numaNode:
		if text, _ := asText(value); text == "-1" {
			return jsondoc.Int(-1), ""
		}
		return storeWhole(into, value), "a NUMA node"
	case *int, *int64:
		return storeWhole(into, value), "a whole number of 0 or more"
	}
	if into.Kind() == reflect.Slice {
		return d.list(path, value, into), "a list"
	}
	doc, ok := value.(jsondoc.Object)
	switch {
	case !ok:
		return nil, "an object"
	case into.Kind() == reflect.Map:
		d.entries(path, doc, into)
	default:
		d.fields(path, doc, into)
	}
	return doc, ""
}

func (d *decoder) fields(path string, doc jsondoc.Object, into reflect.Value) {
	for field, target := range into.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if value := doc[key]; value != nil {
			doc[key] = d.value(join(path, key), value, target)
		}
	}
}

func (d *decoder) entries(path string, doc jsondoc.Object, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		entry := reflect.New(into.Type().Elem()).Elem()
		if doc[key] = d.value(join(path, key), doc[key], entry); doc[key] != nil {
			into.SetMapIndex(reflect.ValueOf(key), entry)
		}
	}
}

func (d *decoder) list(path string, value any, into reflect.Value) any {
	items, ok := asList(value, into.Type().Elem())
	if !ok {
		return nil
	}
	if len(items) > maxListLength {
		d.warnings.Addf("%s has %d items; only the first %d were read", path, len(items), maxListLength)
		items = items[:maxListLength]
	}
	kept := make([]any, 0, len(items))
	list := reflect.MakeSlice(into.Type(), len(items), len(items))
	for i, item := range items {
		if mended := d.value(path+"["+strconv.Itoa(i)+"]", item, list.Index(len(kept))); mended != nil {
			kept = append(kept, mended)
		}
	}
	into.Set(list.Slice(0, len(kept)))
	return kept
}

// asList also takes words for a list of text, and one object, or objects by name, for a list of objects.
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
			if words = append(words, word); len(words) > maxListLength {
				break
			}
		}
		return words, true
	case jsondoc.Object:
		return objectsOf(v), item.Kind() == reflect.Struct
	}
	return nil, false
}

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

func store[T any](field *T, value any, read func(any) (T, bool)) any {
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

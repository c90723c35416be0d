package inventory

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// Limits far above any real machine's. They bound the memory that a report takes once decoded.
const (
	maxValues     = 500_000 // an object counts as valuesPerObject
	maxKeys       = 1000
	maxListLength = 8192
	maxTextLength = 4096
)

// decoder fills structs from JSON whose types cannot be trusted. It converts what
// has an evident meaning and skips the rest with a warning. On the way it corrects the
// free-form copy likewise, keeping the nulls and the keys it does not know.
type decoder struct {
	warnings   Warnings
	valuesLeft int // JSON values that may still be decoded
}

func newDecoder() *decoder { return &decoder{valuesLeft: maxValues} }

// object decodes valid JSON into a struct, and returns its corrected free-form copy.
func (d *decoder) object(path string, data []byte, into any, skip ...string) jsondoc.Object {
	doc := jsondoc.Object{}
	for m := range members(data) {
		var value any
		switch {
		case slices.Contains(skip, m.key):
		case len(doc) == maxKeys:
			d.warnings.Addf("some keys were skipped: the report holds too many")
		case m.values > d.valuesLeft:
			d.warnings.Addf("%s was skipped: the report holds too many values", joinPath(path, m.key))
		case jsondoc.Decode(m.value, &value) == nil:
			d.valuesLeft -= m.values
			doc[m.key] = value
		}
	}
	d.fields(path, doc, reflect.ValueOf(into).Elem())
	doc, extremes := jsondoc.WithoutExtremeNumbers(doc)
	for _, place := range extremes {
		d.warnings.Addf("%s was skipped: it is %s", strings.TrimPrefix(path+"."+place, "."), jsondoc.ExtremeNumber)
	}
	return doc
}

// joinPath names a value in warnings.
func joinPath(path, key string) string {
	key = key[:min(len(key), 64)]
	if path == "" {
		return key
	}
	return path + "." + key
}

// value stores what it can of a value. It returns the corrected value, or nil if it was of no use.
func (d *decoder) value(path string, value any, into reflect.Value) any {
	if value == nil {
		return nil
	}
	// A list of one item stands for that item.
	list, isList := value.([]any)
	if isList && len(list) == 1 && into.Kind() != reflect.Slice {
		value = list[0]
	}
	corrected, want := d.convert(path, value, into)
	if corrected == nil && !isBlank(value) {
		d.warnings.Addf("%s was skipped: %s is not %s", path, describe(path, value), want)
	}
	return corrected
}

// convert stores a value as the type of into. It returns the corrected value, or nil with
// a description of what was expected.
func (d *decoder) convert(path string, value any, into reflect.Value) (corrected any, want string) {
	switch field := into.Addr().Interface().(type) {
	case *string:
		return storeAs(field, value, asText), "text of at most 4096 bytes"
	case *bool:
		return storeAs(field, value, asBool), "true or false"
	case **bool:
		var known bool
		corrected = storeAs(&known, value, asBool)
		if corrected != nil {
			*field = &known
		}
		return corrected, "true or false"
	case *float64:
		return storeFraction(field, value), "a number of 0 or more"
	case *TLV:
		return storeTLV(field, value), `an LLDP field such as [5, "7377"]`
	case *any:
		*field = value
		return value, ""
	case *NUMANode:
		if text, _ := asText(value); text == "-1" {
			*field = -1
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
			doc[key] = d.value(joinPath(path, key), value, target)
		}
	}
}

func (d *decoder) entries(path string, doc jsondoc.Object, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		entry := reflect.New(into.Type().Elem()).Elem()
		doc[key] = d.value(joinPath(path, key), doc[key], entry)
		if doc[key] != nil {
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
		itemPath := path + "[" + strconv.Itoa(i) + "]"
		corrected := d.value(itemPath, item, list.Index(len(kept)))
		if corrected != nil {
			kept = append(kept, corrected)
		}
	}
	into.Set(list.Slice(0, len(kept)))
	return kept
}

// Package jsondoc works on free-form JSON, such as a node's properties.
// Numbers are json.Number, so that disk sizes stay exact and 4 differs from 4.0.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Object is a JSON object. Its values are nil, bool, string, json.Number, []any or Object.
type Object = map[string]any

// Decode is json.Unmarshal that keeps numbers as json.Number.
func Decode(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		return err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return errors.New("unexpected data after the JSON value")
	}
	return nil
}

// Convert re-reads a Go value as another type, through its JSON form.
func Convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return Decode(data, into)
}

// Int returns n as a document holds it.
func Int[T int | int64](n T) json.Number {
	return json.Number(strconv.FormatInt(int64(n), 10))
}

// Clone copies a value deeply.
func Clone(value any) any {
	switch v := value.(type) {
	case Object:
		return CloneObject(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Clone(item)
		}
		return list
	}
	return value
}

// CloneObject copies an object deeply. The copy of nil is empty and writable.
func CloneObject(object Object) Object {
	clone := make(Object, len(object))
	for key, value := range object {
		clone[key] = Clone(value)
	}
	return clone
}

// Equal reports whether two values are written the same in JSON.
func Equal(a, b any) bool {
	switch a.(type) {
	case nil, bool, string, json.Number:
		if a == b {
			return true
		}
	}
	left, errLeft := json.Marshal(a)
	right, errRight := json.Marshal(b)
	return errLeft == nil && errRight == nil && bytes.Equal(left, right)
}

// ParseBool reads a boolean as OpenStack clients spell it.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "t", "true", "on", "y", "yes":
		return true, true
	case "0", "f", "false", "off", "n", "no":
		return false, true
	}
	return false, false
}

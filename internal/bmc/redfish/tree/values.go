package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/hardware/inventory"
)

// The types of this file decode any JSON without an error. A value of the wrong type is not told.

// text is a short, printable line. A number counts as its digits.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var value string
	if data[0] >= '0' && data[0] <= '9' {
		value = string(data)
	} else {
		_ = json.Unmarshal(data, &value)
	}
	value = strings.TrimSpace(strings.Map(spaceIfUnprintable, value))
	if len(value) > maxTextLength {
		value = fmt.Sprintf("%.*s", maxTextLength, value)
	}
	*t = text(value)
	return nil
}

func spaceIfUnprintable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// placeholders are the ways to say "unknown" that only BMCs have.
var placeholders = []string{"nil", "no link", "not supported", "version not available"}

// known returns the first of the values that is no placeholder, or "".
func known(values ...text) string {
	for _, value := range values {
		if s := inventory.Known(string(value)); s != "" && !slices.Contains(placeholders, strings.ToLower(s)) {
			return s
		}
	}
	return ""
}

// contains reports whether the text has one of the words, which are in lower case.
func (t text) contains(words ...string) bool {
	lower := strings.ToLower(string(t))
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
}

// amount is a number of 0 or more, which may come as text.
type amount struct {
	value float64
	told  bool
}

// maxAmount is more bytes than any drive has, and so small that maxMembers of them cannot overflow a sum.
const maxAmount = 1 << 52

func (a *amount) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `" `)), 64)
	if err == nil && value >= 0 && value <= maxAmount {
		*a = amount{value: value, told: true}
	}
	return nil
}

// whole is 0 if the amount is not told.
func (a amount) whole() int64 { return int64(math.Round(a.value)) }

// flag is true, false or not told.
type flag struct{ value *bool }

func (f *flag) UnmarshalJSON(data []byte) error {
	if word := string(data); word == "true" || word == "false" {
		f.value = new(word == "true")
	}
	return nil
}

func (f flag) is(want bool) bool { return f.value != nil && *f.value == want }

// array is the first maxMembers items of a JSON array.
type array[T any] struct {
	items []T
	// problem says why items may be missing.
	problem error
}

func (a *array[T]) UnmarshalJSON(data []byte) error {
	*a = array[T]{}
	if string(data) == "null" {
		return nil
	}
	if data[0] != '[' {
		a.problem = errNotAList
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // the bracket
	for decoder.More() {
		if len(a.items) == maxMembers {
			a.problem = errTooManyMembers
			break
		}
		var item T
		_ = decoder.Decode(&item) // The syntax has been checked, and fields of the wrong type are skipped.
		a.items = append(a.items, item)
	}
	return nil
}

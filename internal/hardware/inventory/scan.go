package inventory

import (
	"bytes"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// A report can be 16 MiB, most of it logs. These functions cut it up without
// copying or decoding it. They expect JSON that is known to be valid.

// valuesPerObject is what an object counts as, since a map takes several times the memory of any other value.
const valuesPerObject = 5

// member is one key of an object, with its value as written.
type member struct {
	key    string
	text   []byte // key, colon and value
	value  []byte
	values int // about how many JSON values it holds
}

func isObject(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
}

// members yields an object's members in order, and nothing for any other value.
func members(data []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		rest, ok := bytes.CutPrefix(bytes.TrimSpace(data), []byte("{"))
		if !ok {
			return
		}
		for {
			rest = bytes.TrimSpace(rest)
			if len(rest) == 0 || rest[0] != '"' {
				return
			}
			keyEnd := stringEnd(rest, 0) + 1
			start := keyEnd + bytes.IndexByte(rest[keyEnd:], ':') + 1
			end, values := valueEnd(rest, start)
			m := member{text: rest[:end], value: bytes.TrimSpace(rest[start:end]), values: values}
			m.key = unquote(rest[:keyEnd])
			if !yield(m) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

func unquote(quoted []byte) (text string) {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &text) // it is a valid string
	return text
}

// stringEnd returns the index of the quote that closes the one at open.
func stringEnd(data []byte, open int) int {
	for i := open; ; {
		i += 1 + bytes.IndexByte(data[i+1:], '"')
		backslashes := 0
		for data[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// valueEnd returns the index of the comma or brace that follows a member's value.
func valueEnd(data []byte, start int) (end, values int) {
	depth := 0
	for i := start; ; i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i)
		case '{':
			depth++
			values += valuesPerObject
		case '[':
			depth++
			values++
		case '}', ']':
			depth--
			if depth < 0 {
				return i, values + 1
			}
		case ',':
			values++
			if depth == 0 {
				return i, values
			}
		}
	}
}

package inventory

import (
	"bytes"
	"encoding/json"
	"strings"

	"muster/internal/platform/secret"
)

// recordKey is the place of the key in extra-hardware's [category, item, key, value].
const recordKey = 2

var keySeparators = strings.NewReplacer("-", "_", " ", "_")

func namesSecret(key string) bool { return secret.IsKey(keySeparators.Replace(key)) }

// MaskRecords hides, in place, the values of extra-hardware records whose key names a
// secret, such as a BMC's SNMP community.
func MaskRecords(data any) {
	rows, _ := data.([]any)
	for _, item := range rows {
		row, _ := item.([]any)
		if len(row) <= recordKey+1 {
			continue
		}
		key, _ := row[recordKey].(string)
		if namesSecret(key) {
			row[recordKey+1] = secret.Masked
		}
	}
}

// MaskSecrets returns a stored report, or part of one, without its secrets. All else stays byte for byte.
func MaskSecrets(body []byte) []byte {
	if !json.Valid(body) {
		return []byte(secret.MaskText(string(body)))
	}
	m := masker{body: body}
	var commas []int // seen so far in each open list or object
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '[', '{':
			commas = append(commas, 0)
		case ']', '}':
			commas = commas[:len(commas)-1]
		case ',':
			commas[len(commas)-1]++
		case '"':
			inRecord := len(commas) > 1 && commas[len(commas)-1] == recordKey
			i = m.text(i, inRecord)
		}
	}
	if m.masked == nil {
		return body
	}
	return append(m.masked, body[m.copied:]...)
}

// masker builds a copy of body with some values replaced. Masked stays nil until the first replacement.
type masker struct {
	body, masked []byte
	copied       int // how much of body is in masked
}

// text masks the string at start, or the value that it names. It returns the last index it has dealt with.
func (m *masker) text(start int, mayBeRecordKey bool) int {
	end := stringEnd(m.body, start) + 1
	text := unquote(m.body[start:end])
	if masked := secret.MaskText(text); masked != text {
		m.replace(start, end, masked)
	}
	rest := bytes.TrimLeft(m.body[end:], " \t\r\n")
	isValue := bytes.HasSuffix(bytes.TrimSpace(m.body[:start]), []byte(":"))
	isObjectKey := bytes.HasPrefix(rest, []byte(":"))
	isRecordKey := mayBeRecordKey && !isValue && bytes.HasPrefix(rest, []byte(","))
	isKey := isObjectKey || isRecordKey
	if !isKey || !namesSecret(text) {
		return end - 1
	}
	value := bytes.TrimLeft(rest[1:], " \t\r\n")
	if value[0] == '{' || value[0] == 'n' { // an object's keys are checked one by one, and null hides nothing
		return end - 1
	}
	start = len(m.body) - len(value)
	end, _ = valueEnd(m.body, start)
	m.replace(start, end, secret.Masked)
	return end - 1
}

func (m *masker) replace(start, end int, text string) {
	quoted, _ := json.Marshal(text)
	m.masked = append(m.masked, m.body[m.copied:start]...)
	m.masked = append(m.masked, quoted...)
	m.copied = end
}

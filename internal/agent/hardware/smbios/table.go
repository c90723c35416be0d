// Package smbios reads the table in which the firmware describes a machine's memory modules and slots.
package smbios

import (
	"bytes"
	"strings"
)

// Table is the firmware's list of structures.
type Table []structure

// structure has fields, which begin with its type and their length, and strings that fields refer to by number.
type structure struct {
	fields  []byte
	strings [][]byte
}

// Parse reads a table as far as it is intact.
func Parse(data []byte) (table Table) {
	const headerLength, endOfTable = 4, 127
	for len(data) >= headerLength && data[0] != endOfTable {
		length := int(data[1])
		if length < headerLength || length > len(data) {
			break
		}
		text, rest, _ := bytes.Cut(data[length:], []byte{0, 0})
		table = append(table, structure{fields: data[:length], strings: bytes.Split(text, []byte{0})})
		data = rest
	}
	return table
}

// ListsBMC reports whether the firmware says that there is an IPMI interface.
func (t Table) ListsBMC() bool {
	const ipmiDevice = 38
	return len(t.ofType(ipmiDevice)) > 0
}

func (t Table) ofType(kind byte) (found []structure) {
	for _, s := range t {
		if s.fields[0] == kind {
			found = append(found, s)
		}
	}
	return found
}

// number reads a field of some bytes. It is 0 if the structure is of an older version, which lacks the field.
func (s structure) number(offset, length int) (value int64) {
	if offset+length > len(s.fields) {
		return 0
	}
	for i, b := range s.fields[offset : offset+length] {
		value |= int64(b) << (8 * i)
	}
	return value
}

func (s structure) text(offset int) string {
	n := int(s.number(offset, 1))
	if n == 0 || n > len(s.strings) {
		return ""
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(s.strings[n-1]), ""))
}

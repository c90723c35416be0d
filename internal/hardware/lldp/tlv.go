// Package lldp reads what a switch says about itself and the port a NIC is plugged into.
package lldp

import "encoding/json"

// TLV (type, length, value) is one field of an LLDP frame, as the ramdisk reports it: [type, "hex"].
type TLV struct {
	Type  int
	Value string // hex, without the two header bytes
}

// MarshalJSON writes the ramdisk's pair.
func (t TLV) MarshalJSON() ([]byte, error) { return json.Marshal([]any{t.Type, t.Value}) }

// UnmarshalJSON reads the ramdisk's pair.
func (t *TLV) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&t.Type, &t.Value})
}

package lldp

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"muster/internal/platform/jsondoc"
)

// maxValueLength is the most that fits in a TLV's nine-bit length.
const maxValueLength = 511

// Neighbour is the switch and port that one LLDP frame describes, under Ironic's keys, such as switch_port_id.
type Neighbour jsondoc.Object

// Parse reads a frame. Each TLV that is malformed is skipped and gives one error;
// those of unknown types are skipped silently.
func Parse(tlvs []TLV) (Neighbour, []error) {
	n := Neighbour{}
	var skipped []error
	for _, tlv := range tlvs {
		if err := n.read(tlv); err != nil {
			skipped = append(skipped, fmt.Errorf("LLDP field of type %d was skipped: %w", tlv.Type, err))
		}
	}
	return n, skipped
}

func (n Neighbour) read(tlv TLV) error {
	read, known := basicReaders[tlv.Type]
	if !known {
		return nil
	}
	if len(tlv.Value) > 2*maxValueLength {
		return fmt.Errorf("it is longer than %d bytes", maxValueLength)
	}
	value, err := hex.DecodeString(strings.TrimSpace(tlv.Value))
	if err != nil {
		return errors.New("it is not pairs of hex digits")
	}
	return read(n, value)
}

// ChassisID identifies the switch. It is usually a MAC.
func (n Neighbour) ChassisID() string { return n.text("switch_chassis_id") }

// PortID identifies the port on the switch.
func (n Neighbour) PortID() string { return n.text("switch_port_id") }

// SystemName is the switch's host name.
func (n Neighbour) SystemName() string { return n.text("switch_system_name") }

// UntaggedVLAN is the port's native VLAN, or 0.
func (n Neighbour) UntaggedVLAN() int { return number(n["switch_port_untagged_vlan_id"]) }

// VLANs lists the IDs of the VLANs that the switch names for the port.
func (n Neighbour) VLANs() []int {
	var ids []int
	vlans, _ := n["switch_port_vlans"].([]any)
	for _, item := range vlans {
		vlan, _ := item.(jsondoc.Object)
		ids = append(ids, number(vlan["id"]))
	}
	return ids
}

func (n Neighbour) text(key string) string {
	text, _ := n[key].(string)
	return strings.TrimSpace(text)
}

func number(value any) int {
	text, _ := value.(json.Number)
	n, _ := text.Int64()
	return int(n)
}

// set keeps the first value that a frame gives for a key.
func (n Neighbour) set(key string, value any) {
	if _, ok := n[key]; !ok {
		n[key] = value
	}
}

func (n Neighbour) add(key string, value any) {
	list, _ := n[key].([]any)
	n[key] = append(list, value)
}

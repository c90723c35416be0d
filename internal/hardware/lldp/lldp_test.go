package lldp_test

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// frames holds TLVs, and their meaning without the keys' switch_ prefix.
var frames = map[string]string{
	`[[1, "0402005E00000A"], [1, "077377"], [3, "0078"], [0, ""]]`:               `{"chassis_id": "02:00:5e:00:00:0a"}`,
	`[[1, "0501c0000201"], [2, "0302005e00000b"]]`:                               `{"chassis_id": "192.0.2.1", "port_id": "02:00:5e:00:00:0b"}`,
	`[[1, "077377"], [2, "06beef"]]`:                                             `{"chassis_id": "sw", "port_id": "beef"}`,
	`[[4, "7570"], [5, "737700"], [6, "c3a9"]]`:                                  `{"port_description": "up", "system_name": "sw", "system_description": "é"}`,
	`[[7, "04140004"]]`:                                                          `{"capabilities_support": ["Bridge", "Router", "TPMR"], "capabilities_enabled": ["Bridge"]}`,
	`[[8, "0501c000020102000000"], [8, "110220010db8000000000000000000000001"]]`: `{"mgmt_addresses": ["192.0.2.1", "2001:db8::1"]}`,
	`[[127, "0080c2010066"], [127, "0080c2060007"], [127, "00120f042328"]]`:      `{"port_untagged_vlan_id": 102, "port_management_vlan_id": 7, "port_mtu": 9000}`,
	`[[127, "0080c202020005"]]`:                                                  `{"port_protocol_vlan_support": true, "port_protocol_vlan_enabled": false, "port_protocol_vlan_ids": [5]}`,
	`[[127, "0080c203006503763100"], [127, "0080c203006600"], [127, "0080c20402888e"]]`: `{"protocol_identities": ["888e"],
		"port_vlans": [{"id": 101, "name": "v1"}, {"id": 102, "name": ""}]}`,
	`[[127, "00120f030300000296"], [127, "0080c2070100000000"]]`: `{"port_link_aggregation_support": true,
		"port_link_aggregation_enabled": true, "port_link_aggregation_id": 662}`,
	`[[127, "00120f01012401001e"]]`: `{"port_autonegotiation_support": true, "port_autonegotiation_enabled": false,
		"port_physical_capabilities": ["1000BASE-T fdx", "100BASE-TX fdx", "10BASE-T fdx"], "port_mau_type": "1000BASE-T full duplex"}`,
	`[[127, "00120f01030000ffff"], [127, "0001420101"], [99, "zz"]]`: `{}`,
}

func tlvsOf(t testing.TB, frame string) (tlvs []lldp.TLV) {
	if err := json.Unmarshal([]byte(frame), &tlvs); err != nil {
		t.Fatal(err)
	}
	return tlvs
}

func TestParse(t *testing.T) {
	for frame, meaning := range frames {
		var short jsondoc.Object
		if err := jsondoc.Decode([]byte(meaning), &short); err != nil {
			t.Fatal(err)
		}
		want := lldp.Neighbour{}
		for key, value := range short {
			want["switch_"+key] = value
		}
		got, skipped := lldp.Parse(tlvsOf(t, frame))
		if diff := cmp.Diff(want, got); diff != "" || skipped != nil {
			t.Errorf("%s: skipped %v; (-want +got):\n%s", frame, skipped, diff)
		}
	}
}

func TestMalformedFieldsAreSkipped(t *testing.T) {
	malformed := tlvsOf(t, `[[1, "04aabb"], [1, "08aa"], [1, "0502c0000201"], [2, "05"], [5, "737"], [6, "fffe41"], [7, "0004"], [8, "0901c0"],
		[127, "0080"], [127, "0080c20100"], [127, "0080c2020200"], [127, "0080c2030065057631"], [127, "0080c20401"],
		[127, "00120f0103"], [127, "00120f0301"], [4, "`+strings.Repeat("41", 512)+`"]]`)
	if got, skipped := lldp.Parse(malformed); len(got) > 0 || len(skipped) != len(malformed) {
		t.Errorf("read %v, and skipped %d of %d", got, len(skipped), len(malformed))
	}
}

func TestNoFieldHarmsTheOthers(t *testing.T) {
	var good []lldp.TLV
	for _, frame := range slices.Sorted(maps.Keys(frames)) {
		good = append(good, tlvsOf(t, frame)...)
	}
	random := rand.New(rand.NewPCG(14, 1))
	for range 20_000 {
		tlv := good[random.IntN(len(good))]
		value, _ := hex.DecodeString(tlv.Value)
		value = append(value, 0, 0)
		value[random.IntN(len(value))] = byte(random.UintN(256))
		checkField(t, tlv.Type, value[:random.IntN(len(value)+1)])
	}
}

func FuzzParse(f *testing.F) {
	for frame := range frames {
		for _, tlv := range tlvsOf(f, frame) {
			value, _ := hex.DecodeString(tlv.Value)
			f.Add(tlv.Type, value)
		}
	}
	f.Fuzz(checkField)
}

func checkField(t *testing.T, kind int, value []byte) {
	tlv := lldp.TLV{Type: kind, Value: hex.EncodeToString(value)}
	alone, skipped := lldp.Parse([]lldp.TLV{tlv})
	if len(skipped) > 0 && len(alone) > 0 {
		t.Fatalf("%v was skipped, yet gave %v", tlv, alone)
	}
	var reread lldp.Neighbour
	if err := jsondoc.Convert(alone, &reread); err != nil || !reflect.DeepEqual(alone, reread) {
		t.Fatalf("%v does not survive JSON: %v", alone, err)
	}
	n, _ := lldp.Parse([]lldp.TLV{{Type: 1, Value: "077377"}, tlv, {Type: 127, Value: "0080c203006500"}})
	if vlans := n.VLANs(); n.ChassisID() != "sw" || vlans[len(vlans)-1] != 101 {
		t.Fatalf("%v harmed its neighbours: %v", tlv, n)
	}
}

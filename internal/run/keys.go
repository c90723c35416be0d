package run

// KeyKind says how much a lookup key proves.
type KeyKind string

// The kinds of lookup key.
const (
	PXEMAC   KeyKind = "pxe-mac"   // of a port that may boot
	OtherMAC KeyKind = "other-mac" // of any other port; a BMC's USB NIC has the same one on many machines
	BMC      KeyKind = "bmc"
)

// LookupKey is a value by which an open run recognises its machine's report.
type LookupKey struct {
	Kind  KeyKind `db:"kind"`
	Value string  `db:"value"`
}

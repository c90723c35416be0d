package node

// LocatorState is the state of the light by which a person finds a machine in its rack, by Ironic's names.
type LocatorState string

// A light that blinks is on. Not every BMC that can switch its light can tell its state.
const (
	LocatorOn      LocatorState = "on"
	LocatorOff     LocatorState = "off"
	LocatorUnknown LocatorState = "unknown"
)

package bmc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/hardware/health"
)

// IPMI names the states of a sensor, and does not rate them. Only those are rated here that mean a fault on every
// machine. The library's ratings are not used, as it calls an empty bay, an opened lid and a failed boot critical.

// faults are states, by their offsets in tables 42-2 and 42-3 of the IPMI 2.0 specification.
type faults struct{ warning, critical []uint8 }

var genericFaults = map[types.EventReadingType]faults{
	types.EventReadingTypeThreshold:          {warning: []uint8{0, 7}, critical: []uint8{2, 4, 9, 11}},
	types.EventReadingTypePredictiveFailure:  {warning: []uint8{1}},
	types.EventReadingTypeLimit:              {warning: []uint8{1}},
	types.EventReadingTypeTransitionSeverity: {warning: []uint8{1, 4}, critical: []uint8{2, 3, 5, 6}},
	types.EventReadingTypeRedundancy:         {warning: []uint8{1, 2, 3, 4, 6, 7}, critical: []uint8{5}},
}

var specificFaults = map[types.SensorType]faults{
	// Throttled or a corrected error; an internal error, a thermal trip, a failed start or an uncorrected error.
	types.SensorTypeProcessor: {warning: []uint8{8, 10, 12}, critical: []uint8{0, 1, 2, 3, 4, 5, 6, 11}},
	// About to fail, bad input or a mismatch; failed or without input.
	types.SensorTypePowerSupply: {warning: []uint8{2, 5, 6}, critical: []uint8{1, 3, 4}},
	// Lost mains is not among these, since it is logged whenever a server is unplugged.
	types.SensorTypePowerUnit: {warning: []uint8{7}, critical: []uint8{6}},
	// Corrected errors or throttled; uncorrected errors, disabled, misplaced or too hot.
	types.SensorTypeMemory: {warning: []uint8{0, 5, 9}, critical: []uint8{1, 2, 3, 4, 7, 10}},
	// About to fail, or in a degraded array; failed, or in a failed array.
	types.SensorTypeDriveSlot: {warning: []uint8{2, 5, 8}, critical: []uint8{1, 6}},
	// An error or a hang in the firmware's self-test. Having nothing to boot counts as one.
	types.SensorTypeSystemFirmwareProgress: {warning: []uint8{0, 1}},
	// Errors are no longer logged.
	types.SensorTypeEventLoggingDisabled: {warning: []uint8{0, 3, 4, 6}},
	// An undetermined hardware failure.
	types.SensorTypeSystemEvent: {critical: []uint8{2}},
	// Corrected errors on a bus, or a degraded one; uncorrected errors.
	types.SensorTypeCriticalInterrupt: {warning: []uint8{7, 11}, critical: []uint8{1, 4, 5, 8, 9, 10}},
	// A thermal trip.
	types.SensorTypeChipSet: {critical: []uint8{1}},
	// A wrong cable.
	types.SensorTypeCableInterconnect: {warning: []uint8{1}},
	// A fault.
	types.SensorTypeSlotConnector: {critical: []uint8{0}},
	// Low; failed.
	types.SensorTypeBattery: {warning: []uint8{0}, critical: []uint8{1}},
}

func rate(readingType types.EventReadingType, kind types.SensorType, offset uint8) health.Severity {
	known := genericFaults[readingType]
	if readingType == types.EventReadingTypeSensorSpecific {
		known = specificFaults[kind]
	}
	switch {
	case slices.Contains(known.critical, offset):
		return health.Critical
	case slices.Contains(known.warning, offset):
		return health.Warning
	}
	return health.OK
}

func stateText(readingType types.EventReadingType, kind types.SensorType, offset uint8) string {
	if state := readingType.EventForOffset(kind, offset); state != nil {
		return strings.TrimSpace(state.EventName)
	}
	return fmt.Sprintf("state %d", offset)
}

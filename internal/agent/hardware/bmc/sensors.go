package bmc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	ipmi "github.com/bougou/go-ipmi/pkg/client"
	"github.com/bougou/go-ipmi/pkg/command/sensor"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/hardware/health"
	"muster/internal/node/finding"
)

// ReadSensors reads each sensor that has a reading now. With an error it returns those that it has read so far.
func ReadSensors(ctx context.Context, client Exchanger, sensors []Sensor) (readings []health.Sensor, gaps []finding.Gap, err error) {
	names := namesOf(sensors)
	elsewhere := 0
	for _, s := range sensors {
		if s.eventOnly || s.id.owner.OwnerIsSystemSoftware() || s.readingType >= types.EventReadingTypeOEMMin {
			continue
		}
		if s.id.owner.OwnerID() != types.BMC_SA {
			elsewhere++
			continue
		}
		var reply sensor.GetSensorReadingResponse
		target := new(ipmi.CommandContext).WithResponderLUN(s.id.owner.LUN())
		err := exchange(ipmi.WithCommandContext(ctx, target), client, &sensor.GetSensorReadingRequest{SensorNumber: uint8(s.id.number)}, &reply)
		switch {
		case ctx.Err() != nil:
			return readings, gaps, context.Cause(ctx)
		case hasCode(err, types.CodeRequestedDataNotPresent), hasCode(err, types.CodeIllegalCommand): // Its part is not fitted.
		case err != nil:
			gaps = append(gaps, finding.Gap{Check: health.CheckSensors, Part: names[s.id], Reason: "the BMC does not give its reading: " + err.Error()})
		case reply.ReadingUnavailable, reply.SensorScanningDisabled: // Likewise, or its part is off.
		default:
			reading := s.interpret(reply)
			reading.Name = names[s.id]
			readings = append(readings, reading)
		}
	}
	if elsewhere > 0 {
		reason := fmt.Sprintf("the sensors of controllers behind the BMC are not read; there are %d", elsewhere)
		gaps = append(gaps, finding.Gap{Check: health.CheckSensors, Part: "other controllers", Reason: reason})
	}
	return readings, gaps, nil
}

func (s Sensor) interpret(reply sensor.GetSensorReadingResponse) health.Sensor {
	if !s.readingType.IsThreshold() {
		return s.states(uint16(reply.OptionalData2&0x7f)<<8 | uint16(reply.OptionalData1))
	}
	reading := health.Sensor{Reading: "within its limits", Status: health.OK}
	switch {
	case reply.Above_UNR, reply.Above_UCR, reply.Below_LNR, reply.Below_LCR:
		reading = health.Sensor{Reading: "beyond a critical limit", Status: health.Critical}
	case reply.Above_UNC, reply.Below_LNC:
		reading = health.Sensor{Reading: "beyond a limit", Status: health.Warning}
	}
	if a := s.analog; a != nil {
		value := types.ConvertReading(reply.Reading, a.SensorUnit.AnalogDataFormat, a.ReadingFactors, a.LinearizationFunc)
		reading.Reading = fmt.Sprintf("%v %s", math.Round(value*1000)/1000, a.SensorUnit)
	}
	return reading
}

// states reads a discrete sensor, which has one bit for each state.
func (s Sensor) states(asserted uint16) health.Sensor {
	var texts []string
	status := health.OK
	for offset := range uint8(15) {
		if asserted&(1<<offset) == 0 {
			continue
		}
		texts = append(texts, stateText(s.readingType, s.kind, offset))
		if severity := rate(s.readingType, s.kind, offset); severity != health.OK && status != health.Critical {
			status = severity
		}
	}
	return health.Sensor{Reading: cmp.Or(strings.Join(texts, ", "), "no state asserted"), Status: status}
}

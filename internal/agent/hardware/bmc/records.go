package bmc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/types"
)

// Sensor is what the BMC's repository of sensor data records says of one sensor.
type Sensor struct {
	id          sensorID
	name        string
	kind        types.SensorType
	readingType types.EventReadingType
	eventOnly   bool           // it cannot be read
	analog      *types.SDRFull // how to convert its reading, if that is a number
}

type sensorID struct {
	owner  types.GeneratorID
	number types.SensorNumber
}

// ListSensors reads the repository. With an error it returns the sensors that it has found so far.
// The library's own walk is not used: it sends six commands more for each sensor, and gives up at one bad record.
func ListSensors(ctx context.Context, client Exchanger) ([]Sensor, error) {
	var (
		sensors  []Sensor
		badError error
	)
	repository := repository{client: client}
	seen := map[uint16]bool{}
	for id := uint16(firstRecord); id != lastRecord && !seen[id]; {
		seen[id] = true
		record, next, err := repository.read(ctx, id)
		if id == firstRecord && hasCode(err, types.CodeRequestedDataNotPresent) {
			return nil, nil // It is empty.
		}
		if err != nil {
			return sensors, fmt.Errorf("the BMC's list of sensors cannot be read: %w", err)
		}
		described, err := sensorsOf(record)
		if err != nil {
			badError = fmt.Errorf("the BMC's sensor record %d is malformed", id)
		}
		sensors = append(sensors, described...)
		id = next
	}
	return sensors, badError
}

func hasCode(err error, code types.CompletionCode) bool {
	refusal, isRefusal := types.IsResponseError(err)
	return isRefusal && refusal.CompletionCode() == code
}

// repository reads records whole, and in pieces once the BMC has shown that it needs that.
type repository struct {
	client      Exchanger
	inPieces    bool
	reservation uint16
}

func (r *repository) read(ctx context.Context, id uint16) (record []byte, next uint16, err error) {
	if !r.inPieces {
		var reply storage.GetSDRResponse
		err := exchange(ctx, r.client, &storage.GetSDRRequest{RecordID: id, ReadBytes: wholeRecord}, &reply)
		if err == nil && missingBytes(reply.RecordData) <= 0 {
			return reply.RecordData, reply.NextRecordID, nil
		}
		if _, isRefusal := types.IsResponseError(err); err != nil && !isRefusal {
			return nil, 0, err
		}
		r.inPieces = true
		r.reserve(ctx)
	}
	record, next, err = r.readPieces(ctx, id)
	if hasCode(err, types.CodeReservationCanceled) { // by another reader
		r.reserve(ctx)
		return r.readPieces(ctx, id)
	}
	return record, next, err
}

func (r *repository) reserve(ctx context.Context) {
	var reply storage.ReserveSDRRepoResponse
	_ = exchange(ctx, r.client, &storage.ReserveSDRRepoRequest{}, &reply) // A BMC without reservations takes 0.
	r.reservation = reply.ReservationID
}

func (r *repository) readPieces(ctx context.Context, id uint16) (record []byte, next uint16, err error) {
	const pieceLength, longestRecord = 16, 255
	for missingBytes(record) > 0 && len(record) < longestRecord {
		request := storage.GetSDRRequest{
			ReservationID: r.reservation,
			RecordID:      id,
			ReadOffset:    uint8(len(record)),
			ReadBytes:     uint8(min(missingBytes(record), pieceLength)),
		}
		var reply storage.GetSDRResponse
		if err := exchange(ctx, r.client, &request, &reply); err != nil {
			return nil, 0, err
		}
		if len(reply.RecordData) == 0 {
			return nil, 0, errors.New("a record ends early")
		}
		record = append(record, reply.RecordData...)
		next = reply.NextRecordID
	}
	return record, next, nil
}

// missingBytes says how much of a record is still to come. Its header ends with the length of the rest.
func missingBytes(record []byte) int {
	length := types.SDRRecordHeaderSize
	if len(record) >= length {
		length += int(record[length-1])
	}
	return length - len(record)
}

func sensorsOf(record []byte) ([]Sensor, error) {
	const typeOffset = 3
	kind := types.SDRRecordType(record[typeOffset])
	if kind != types.SDRRecordTypeFullSensor && kind != types.SDRRecordTypeCompactSensor && kind != types.SDRRecordTypeEventOnly {
		return nil, nil
	}
	parsed, err := types.ParseSDR(record, 0)
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(parsed.SensorName(), "\x00")
	s := Sensor{name: strings.TrimSpace(strings.ToValidUTF8(name, ""))}
	count := 1
	switch {
	case parsed.Full != nil:
		s.id = sensorID{owner: parsed.Full.GeneratorID, number: parsed.Full.SensorNumber}
		s.kind = parsed.Full.SensorType
		s.readingType = parsed.Full.SensorEventReadingType
		if parsed.Full.SensorUnit.IsAnalog() && !parsed.Full.LinearizationFunc.IsNonLinear() {
			s.analog = parsed.Full
		}
	case parsed.Compact != nil:
		s.id = sensorID{owner: parsed.Compact.GeneratorID, number: parsed.Compact.SensorNumber}
		s.kind = parsed.Compact.SensorType
		s.readingType = parsed.Compact.SensorEventReadingType
		count = max(int(parsed.Compact.ShareCount), 1)
	default:
		s.id = sensorID{owner: parsed.EventOnly.GeneratorID, number: parsed.EventOnly.SensorNumber}
		s.kind = parsed.EventOnly.SensorType
		s.eventOnly = true
	}
	// One record may stand for several sensors with consecutive numbers.
	sensors := make([]Sensor, count)
	for i := range sensors {
		sensors[i] = s
		sensors[i].id.number += types.SensorNumber(i)
	}
	return sensors, nil
}

// namesOf gives each sensor a name of its own. Some BMCs call a dozen of them Status.
func namesOf(sensors []Sensor) map[sensorID]string {
	uses := map[string]int{}
	for _, s := range sensors {
		uses[s.name]++
	}
	names := map[sensorID]string{}
	for _, s := range sensors {
		names[s.id] = s.name
		if s.name == "" || uses[s.name] > 1 {
			names[s.id] = strings.TrimSpace(s.name + " (" + nameByNumber(s.kind, s.id.number) + ")")
		}
	}
	return names
}

func nameByNumber(kind types.SensorType, number types.SensorNumber) string {
	return fmt.Sprintf("%s #%d", kind, number)
}

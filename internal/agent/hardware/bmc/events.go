package bmc

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/types"

	"muster/internal/hardware/health"
)

const (
	// newestEntries is how much of a long log is read. Each entry takes a command.
	newestEntries = 512
	maxEvents     = 100
)

// ReadEventLog returns the faults in the system event log, with the names of the given sensors.
func ReadEventLog(ctx context.Context, client Exchanger, sensors []Sensor) (*health.EventLog, error) {
	var info storage.GetSELInfoResponse
	if err := exchange(ctx, client, &storage.GetSELInfoRequest{}, &info); err != nil {
		return nil, fmt.Errorf("the BMC does not give its event log: %w", err)
	}
	log := &health.EventLog{Entries: int(info.Entries)}
	if info.Entries == 0 {
		return log, nil
	}
	id := uint16(firstRecord)
	if info.Entries > newestEntries {
		id = startOfNewest(ctx, client)
	}
	var entries []*types.SEL
	for seen := map[uint16]bool{}; id != lastRecord && !seen[id]; {
		seen[id] = true
		entry, next, err := readEntry(ctx, client, id)
		if err != nil {
			// The older entries alone would mislead, as the newer ones may clear them.
			return nil, fmt.Errorf("the BMC's event log cannot be read to its end: %w", err)
		}
		entries = append(entries, entry)
		id = next
	}
	events := faultsAmong(entries, namesOf(sensors))
	log.Events = events[max(len(events)-maxEvents, 0):]
	return log, nil
}

// startOfNewest skips the older entries if the BMC numbers them one by one, as most do. The log can be read only forwards.
func startOfNewest(ctx context.Context, client Exchanger) uint16 {
	last, _, err := readEntry(ctx, client, lastRecord)
	if err != nil || last.RecordID <= newestEntries {
		return firstRecord
	}
	start := last.RecordID - newestEntries + 1
	if _, next, err := readEntry(ctx, client, start); err != nil || next != start+1 {
		return firstRecord
	}
	return start
}

func readEntry(ctx context.Context, client Exchanger, id uint16) (entry *types.SEL, next uint16, err error) {
	var reply storage.GetSELEntryResponse
	if err := exchange(ctx, client, &storage.GetSELEntryRequest{RecordID: id, ReadBytes: wholeRecord}, &reply); err != nil {
		return nil, 0, err
	}
	entry, err = types.ParseSEL(reply.Data)
	return entry, reply.NextRecordID, err
}

// condition is one state of one sensor.
type condition struct {
	sensor      sensorID
	kind        types.SensorType
	readingType types.EventReadingType
	offset      uint8
}

func faultsAmong(entries []*types.SEL, names map[sensorID]string) (events []health.Event) {
	const standardRecord = 0x02       // The others are in their maker's own format.
	standing := map[condition][]int{} // indexes into events
	for _, entry := range entries {
		if entry.RecordType != standardRecord {
			continue
		}
		e := entry.Standard
		c := condition{
			sensor:      sensorID{owner: e.GeneratorID, number: e.SensorNumber},
			kind:        e.SensorType,
			readingType: e.EventReadingType,
			offset:      e.EventData.EventReadingOffset(),
		}
		for _, ended := range c.ends(e.EventDir) {
			for _, i := range standing[ended] {
				events[i].Cleared = true
			}
			delete(standing, ended)
		}
		severity := rate(c.readingType, c.kind, c.offset)
		if e.EventDir == types.EventDirDeassertion || severity == health.OK {
			continue
		}
		standing[c] = append(standing[c], len(events))
		events = append(events, health.Event{
			ID:       int(entry.RecordID),
			Time:     eventTime(e.Timestamp),
			Sensor:   cmp.Or(names[c.sensor], nameByNumber(c.kind, c.sensor.number)),
			Text:     stateText(c.readingType, c.kind, c.offset),
			Severity: severity,
		})
	}
	return events
}

// ends returns the conditions that an entry about this one puts an end to.
func (c condition) ends(direction types.EventDir) (ended []condition) {
	if direction == types.EventDirDeassertion {
		return []condition{c}
	}
	// These sensors are in one state at a time, and log only the new one.
	if c.readingType == types.EventReadingTypeTransitionSeverity || c.readingType == types.EventReadingTypeRedundancy {
		const inOrder = 0
		if c.offset != inOrder {
			return nil
		}
		for c.offset = range 15 {
			ended = append(ended, c)
		}
	}
	return ended
}

// eventTime is empty for an entry made before the BMC's clock was set, which counts from the BMC's start.
func eventTime(stamp time.Time) string {
	const lastRelative, unspecified = 0x20000000, 0xffffffff
	if stamp.Unix() <= lastRelative || stamp.Unix() == unspecified {
		return ""
	}
	return stamp.UTC().Format(time.RFC3339)
}

package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/maruel/natural"

	"muster/internal/hardware/identifier"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

const (
	maxText    = 255
	maxMatches = 1000
)

// Found is the answer to a search.
type Found struct {
	Matches []Match `json:"matches"` // the present ones first
	// More counts the matches beyond the limit.
	More int `json:"more,omitempty"`
}

// Match says what of a node has the text.
type Match struct {
	Node  string          `json:"node"` // its name, or else its UUID
	UUID  string          `json:"uuid"`
	Rack  string          `json:"rack,omitempty"`
	Kind  identifier.Kind `json:"kind"`
	Value string          `json:"value"`
	Part  string          `json:"part,omitempty"`
	// Present is false if the part or the cable was there before, and no longer is.
	Present bool `json:"present"`
	// Since is when a report first showed it, and Until when one first showed it gone or elsewhere.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Find looks for a whole identifier. If none is that text, it looks for it within the nodes' names and serials.
func (s Service) Find(ctx context.Context, text string) (Found, error) {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxText {
		return Found{}, fault.Invalid.Errorf("give a text of 1 to %d characters to find", maxText)
	}
	reader, err := s.newRowReader(ctx, []string{"bmc_hosts", "serial"})
	if err != nil {
		return Found{}, err
	}
	keys, places := identifier.Keys(text)
	reported, err := s.inReports(ctx, keys, places)
	if err != nil {
		return Found{}, err
	}
	enrolled, err := s.inPorts(ctx, text)
	if err != nil {
		return Found{}, err
	}
	matches := slices.Concat(reported, enrolled)
	uuid, _ := node.ParseUUID(text)
	rows, err := reader.narrowed(ctx, []selection.Lookup{selection.ByIdentifier(text, uuid, keys)}, uuidsOf(matches))
	if err != nil {
		return Found{}, err
	}
	matches = append(matches, inNodes(rows, text, uuid, keys)...)
	if len(matches) > 0 {
		return s.complete(ctx, matches, rows)
	}
	rows, err = reader.narrowed(ctx, selection.ByPart(text), nil)
	if err != nil {
		return Found{}, err
	}
	return s.complete(ctx, withinNodes(rows, text), rows)
}

// uuidsOf returns the nodes of some matches, each once.
func uuidsOf(matches []Match) []string {
	uuids := make([]string, len(matches))
	for i, m := range matches {
		uuids[i] = m.UUID
	}
	slices.Sort(uuids)
	return slices.Compact(uuids)
}

// inNodes takes the text as it is, as a UUID or "", and as the keys of an identifier.
func inNodes(rows []summary.Row, text, uuid string, keys []string) (matches []Match) {
	for _, row := range rows {
		if strings.EqualFold(row.Name, text) {
			matches = append(matches, Match{UUID: row.UUID, Kind: identifier.Name, Value: row.Name, Present: true})
		}
		if row.UUID == uuid {
			matches = append(matches, Match{UUID: row.UUID, Kind: identifier.UUID, Value: uuid, Present: true})
		}
		for host := range strings.FieldsSeq(row.BMCHosts) {
			if slices.Contains(keys, strings.ToLower(host)) {
				matches = append(matches, Match{UUID: row.UUID, Kind: identifier.BMCAddress, Value: host, Present: true})
			}
		}
	}
	return matches
}

func withinNodes(rows []summary.Row, text string) (matches []Match) {
	text = strings.ToLower(text)
	for _, row := range rows {
		if strings.Contains(strings.ToLower(row.Name), text) {
			matches = append(matches, Match{UUID: row.UUID, Kind: identifier.Name, Value: row.Name, Present: true})
		} else if strings.Contains(strings.ToLower(row.Serial), text) {
			matches = append(matches, Match{UUID: row.UUID, Kind: identifier.ServerSerial, Value: row.Serial, Present: true})
		}
	}
	return matches
}

// inPorts finds a MAC that was enrolled, which no report need have shown yet.
func (s Service) inPorts(ctx context.Context, text string) (matches []Match, err error) {
	mac, isMAC := node.ParseMAC(text)
	if !isMAC {
		return nil, nil
	}
	ports, err := s.Registry.PortsByAddress(ctx, []string{mac})
	for _, port := range ports {
		matches = append(matches, Match{UUID: port.NodeUUID, Kind: identifier.MAC, Value: mac, Part: "port", Present: true})
	}
	return matches, err
}

func (s Service) inReports(ctx context.Context, keys, places []string) (matches []Match, err error) {
	sightings, err := s.Store.Sightings(ctx, slices.Concat(keys, places))
	if err != nil {
		return nil, err
	}
	sightings = slices.DeleteFunc(sightings, func(seen store.Sighting) bool {
		return seen.Kind != identifier.SwitchPort && !slices.Contains(keys, seen.Key)
	})
	if err := s.markMoved(ctx, sightings); err != nil {
		return nil, err
	}
	for _, seen := range sightings {
		matches = append(matches, Match{
			UUID: seen.NodeUUID, Kind: seen.Kind, Value: seen.Value, Part: seen.Part,
			Present: seen.GoneAt == 0, Since: seen.Since.Time(), Until: seen.GoneAt.Time(),
		})
	}
	return matches, nil
}

// markMoved ends the stay of a part that has turned up in another machine since this one last reported.
func (s Service) markMoved(ctx context.Context, sightings []store.Sighting) error {
	var newest run.Time
	var holders []string
	for _, seen := range sightings {
		if seen.Kind.IsPart() {
			newest = max(newest, seen.Since)
			holders = append(holders, seen.NodeUUID)
		}
	}
	rows, err := s.Store.SummariesOf(ctx, holders)
	for i, seen := range sightings {
		if seen.Kind.IsPart() && seen.GoneAt == 0 && rows[seen.NodeUUID].ReportedAt < newest {
			sightings[i].GoneAt = newest
		}
	}
	return err
}

// complete names the nodes, drops repeats, and puts the matches in order.
func (s Service) complete(ctx context.Context, matches []Match, rows []summary.Row) (Found, error) {
	labels := make(map[string]string, len(rows))
	for _, row := range rows {
		labels[row.UUID] = row.Label()
	}
	isKnown := map[Match]bool{}
	unique := []Match{}
	for _, m := range matches {
		m.Node = labels[m.UUID]
		same := Match{UUID: m.UUID, Kind: m.Kind, Value: strings.ToLower(m.Value), Present: m.Present}
		if m.Node != "" && !isKnown[same] {
			isKnown[same] = true
			unique = append(unique, m)
		}
	}
	slices.SortStableFunc(unique, func(a, b Match) int {
		return cmp.Or(presentFirst(a, b), b.Until.Compare(a.Until), natural.Compare(a.Node, b.Node), cmp.Compare(a.Value, b.Value))
	})
	found := Found{Matches: unique[:min(len(unique), maxMatches)], More: max(len(unique)-maxMatches, 0)}
	return found, s.addRacks(ctx, found.Matches)
}

func presentFirst(a, b Match) int {
	switch {
	case a.Present == b.Present:
		return 0
	case a.Present:
		return -1
	}
	return 1
}

func (s Service) addRacks(ctx context.Context, matches []Match) error {
	nodes, err := s.Registry.NodesOf(ctx, uuidsOf(matches))
	racks := map[string]string{}
	for _, n := range nodes {
		racks[n.UUID] = summary.ExtraOf(n.Extra).Rack()
	}
	for i, m := range matches {
		matches[i].Rack = racks[m.UUID]
	}
	return err
}

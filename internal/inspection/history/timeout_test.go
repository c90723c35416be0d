package history_test

import (
	"context"
	"strings"
	"testing"

	"muster/internal/inspection/history"
	"muster/internal/run"
	"muster/internal/store"
)

const enrolledMAC = "52:54:00:00:00:10"

type evidence struct {
	steps      string // each step's message is its name in capitals
	noPort     bool
	unanswered []run.UnansweredRequest
	sightings  []store.Sighting
}

func (e evidence) Events(context.Context, string) (events []run.Event, err error) {
	for step := range strings.FieldsSeq(e.steps) {
		events = append(events, run.Event{Step: step, Message: strings.ToUpper(step)})
	}
	return events, nil
}

func (e evidence) KeysOf(context.Context, string) ([]run.LookupKey, error) {
	if e.noPort {
		return []run.LookupKey{{Kind: run.BMC, Value: "192.0.2.9"}}, nil
	}
	return []run.LookupKey{{Kind: run.PXEMAC, Value: enrolledMAC}}, nil
}

func (evidence) Refusals(context.Context, run.Time, int) ([]run.Refusal, error) { return nil, nil }

func (e evidence) UnansweredSince(context.Context, run.Time) ([]run.UnansweredRequest, error) {
	return e.unanswered, nil
}

func (e evidence) Sightings(context.Context, []string) ([]store.Sighting, error) {
	return e.sightings, nil
}

func TestATimeoutNamesTheLastStepAndItsCause(t *testing.T) {
	const leased = "dhcp-request dhcp-offer dhcp-lease "
	stranger := run.UnansweredRequest{MAC: "02:00:00:00:00:01", Relay: "through the relay 198.51.100.1"}
	neighbour := run.UnansweredRequest{MAC: "52:54:00:00:00:0f"}
	both := []run.UnansweredRequest{neighbour, stranger}
	for want, e := range map[string]evidence{
		"powered on, no DHCP request was heard from " + enrolledMAC + "; check the cable": {},
		"meanwhile: 02:00:00:00:00:01 (through the relay 198.51.100.1).": {
			unanswered: both[1:], sightings: []store.Sighting{{NodeUUID: "another", Key: stranger.MAC}, {NodeUUID: "node", Key: stranger.MAC, GoneAt: 1}},
		},
		"52:54:00:00:00:0f asked, which is so close":           {unanswered: both},
		"another MAC of this machine asked, 02:00:00:00:00:01": {unanswered: both, sightings: []store.Sighting{{NodeUUID: "node", Key: stranger.MAC}}},
		"it has no port": {noPort: true},

		"got no offer: NO-ADDRESS":                    {steps: "dhcp-request no-address"},
		"got no offer: NO-LOADER":                     {steps: "dhcp-request no-loader"},
		"never took it; the offer may not":            {steps: "dhcp-request no-address dhcp-offer"},
		"never took it: OTHER-DHCP":                   {steps: "dhcp-request dhcp-offer other-dhcp"},
		"check that the site's DHCP server":           {steps: "dhcp-request proxy-offer"},
		"never fetched the boot loader; check":        {steps: leased},
		"never fetched the boot loader: TFTP-FAILED":  {steps: leased + "tftp-failed"},
		"refused it, as it is not signed":             {steps: leased + "unsigned-loader"},
		"started iPXE, never fetched the boot script": {steps: leased + "unsigned-loader ipxe"},
		"probably refused shim":                       {steps: leased + "shim"},
		"never its script":                            {steps: leased + "shim boot-loader"},
		"never the ramdisk: TFTP-FAILED":              {steps: leased + "shim boot-loader boot-script kernel tftp-failed"},
		"fetched the boot image, never reported":      {steps: leased + "boot-image"},
	} {
		got, err := history.ExplainTimeout(t.Context(), e, run.Run{NodeUUID: "node", ManageBoot: true}, history.Served{BootFiles: true, DHCP: true})
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

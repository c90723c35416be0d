package history

import (
	"context"
	"fmt"
	"slices"

	"muster/internal/inspection/lookup"
	"muster/internal/run"
	"muster/internal/store"
)

// TimeoutEvidence is what a timeout is explained from.
type TimeoutEvidence interface {
	Events(ctx context.Context, runID string) ([]run.Event, error)
	KeysOf(ctx context.Context, runID string) ([]run.LookupKey, error)
	Refusals(ctx context.Context, since run.Time, limit int) ([]run.Refusal, error)
	UnansweredSince(ctx context.Context, since run.Time) ([]run.UnansweredRequest, error)
	Sightings(ctx context.Context, keys []string) ([]store.Sighting, error)
}

// Served says which parts of a boot are ours. Only for those does a step that is missing from the timeline mean anything.
type Served struct{ BootFiles, DHCP bool }

// ExplainTimeout says how far a run got and what to check.
func ExplainTimeout(ctx context.Context, db TimeoutEvidence, current run.Run, served Served) (string, error) {
	events, err := db.Events(ctx, current.ID)
	if err != nil {
		return "", err
	}
	keys, err := db.KeysOf(ctx, current.ID)
	if err != nil {
		return "", err
	}
	refusals, err := db.Refusals(ctx, current.StartedAt, 1000)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s after %s: ", run.TimeoutText, current.Deadline.Sub(current.WaitingAt))
	if i := slices.IndexFunc(refusals, func(r run.Refusal) bool { return slices.Contains(r.Nodes, current.NodeUUID) }); i >= 0 {
		return text + "a report came close to matching, but was refused because " + refusals[i].Reason, nil
	}
	if current.ManageBoot {
		text += "powered on, "
	} else {
		text += "the caller was to boot it, "
	}
	progress, err := explainProgress(ctx, db, current, events, macsOf(keys), served)
	if err != nil {
		return "", err
	}
	text += progress
	unmatched := slices.DeleteFunc(refusals, func(r run.Refusal) bool { return len(r.Nodes) > 0 })
	if len(unmatched) == 0 {
		return text + ". No unmatched report arrived", nil
	}
	return fmt.Sprintf("%s. Unmatched reports meanwhile: %d; compare `muster refused` with this node's %s", text, len(unmatched), lookup.DescribeKeys(keys)), nil
}

func macsOf(keys []run.LookupKey) (macs []string) {
	for _, key := range keys {
		if key.Kind != run.BMC {
			macs = append(macs, key.Value)
		}
	}
	return macs
}

func explainProgress(ctx context.Context, db TimeoutEvidence, current run.Run, events []run.Event, macs []string, served Served) (string, error) {
	if text, began := lastBootStep(events); began {
		return text, nil
	}
	switch {
	case served.DHCP:
		return explainSilence(ctx, db, current, macs)
	case served.BootFiles && len(macs) > 0: // A fetch is known to be this node's by its MAC.
		return "never fetched the boot script; check the cabling, the VLAN, DHCP and the boot order", nil
	}
	return "never reported; check DHCP, the boot order, the console and the ramdisk's callback URL", nil
}

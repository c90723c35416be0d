package history

import (
	"context"
	"fmt"
	"slices"

	"muster/internal/inspection/lookup"
	"muster/internal/run"
)

// TimeoutEvidence is what a timeout is explained from.
type TimeoutEvidence interface {
	Events(ctx context.Context, runID string) ([]run.Event, error)
	KeysOf(ctx context.Context, runID string) ([]run.LookupKey, error)
	Refusals(ctx context.Context, since run.Time, limit int) ([]run.Refusal, error)
}

// ExplainTimeout says how far a run got and what to check. The fetches of boot files
// are known only if we serve them.
func ExplainTimeout(ctx context.Context, db TimeoutEvidence, current run.Run, servesBootFiles bool) (string, error) {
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
	// A fetch is known to be this node's by its MAC.
	hasMAC := slices.ContainsFunc(keys, func(key run.LookupKey) bool { return key.Kind != run.BMC })
	text += progress(current, events, servesBootFiles && hasMAC)
	unmatched := slices.DeleteFunc(refusals, func(r run.Refusal) bool { return len(r.Nodes) > 0 })
	if len(unmatched) == 0 {
		return text + ". No unmatched report arrived", nil
	}
	return fmt.Sprintf("%s. Unmatched reports meanwhile: %d; compare `muster refused` with this node's %s", text, len(unmatched), lookup.DescribeKeys(keys)), nil
}

func progress(r run.Run, events []run.Event, servesBootFiles bool) string {
	reached := func(step string) bool {
		return slices.ContainsFunc(events, func(e run.Event) bool { return e.Step == step })
	}
	began := "powered on"
	if !r.ManageBoot {
		began = "the caller was to boot it"
	}
	switch {
	case reached(run.StepRamdisk):
		return began + ", fetched the ramdisk, never reported; check the console, the ramdisk's NIC drivers and its route to the callback URL"
	case reached(run.StepKernel):
		return began + ", fetched the kernel, never the ramdisk; check the console and the machine's memory"
	case reached(run.StepBootScript):
		return began + ", fetched the boot script, never the kernel; check the console and the URLs in the script"
	case servesBootFiles:
		return began + ", never fetched the boot script; check the cabling, the VLAN, DHCP and the boot order"
	}
	return began + ", never reported; check DHCP, the boot order, the console and the ramdisk's callback URL"
}

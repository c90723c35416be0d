package inspection

import (
	"context"
	"fmt"
	"slices"

	"muster/internal/store"
)

// StepQueued is the timeline step of a run that waits for its turn to power on.
const StepQueued = "queued"

// The timeline steps for the boot files that we serve, in the order a machine fetches them.
const (
	StepBootScript = "boot-script"
	StepKernel     = "kernel"
	StepRamdisk    = "ramdisk"
)

// ExplainTimeout says how far a run got and what to check. The fetches of boot files
// are known only if we serve them.
func ExplainTimeout(ctx context.Context, db *store.Store, run store.Run, servesBootFiles bool) (string, error) {
	events, err := db.Events(ctx, run.ID)
	if err != nil {
		return "", err
	}
	keys, err := db.KeysOf(ctx, run.ID)
	if err != nil {
		return "", err
	}
	refusals, err := db.Refusals(ctx, run.StartedAt, 1000)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s after %s: ", TimeoutText, run.Deadline.Sub(run.WaitingAt))
	if i := slices.IndexFunc(refusals, func(r store.Refusal) bool { return slices.Contains(r.Nodes, run.NodeUUID) }); i >= 0 {
		return text + "a report came close to matching, but was refused because " + refusals[i].Reason, nil
	}
	// A fetch is known to be this node's by its MAC.
	hasMAC := slices.ContainsFunc(keys, func(key store.LookupKey) bool { return key.Kind != store.BMC })
	text += progress(run, events, servesBootFiles && hasMAC)
	strangers := slices.DeleteFunc(refusals, func(r store.Refusal) bool { return len(r.Nodes) > 0 })
	if len(strangers) == 0 {
		return text + ". No unmatched report arrived", nil
	}
	return fmt.Sprintf("%s. Unmatched reports meanwhile: %d; compare `muster refused` with this node's %s", text, len(strangers), DescribeKeys(keys)), nil
}

func progress(run store.Run, events []store.Event, servesBootFiles bool) string {
	reached := func(step string) bool {
		return slices.ContainsFunc(events, func(e store.Event) bool { return e.Step == step })
	}
	began := "powered on"
	if !run.ManageBoot {
		began = "the caller was to boot it"
	}
	switch {
	case reached(StepRamdisk):
		return began + ", fetched the ramdisk, never reported; check the console, the ramdisk's NIC drivers and its route to the callback URL"
	case reached(StepKernel):
		return began + ", fetched the kernel, never the ramdisk; check the console and the machine's memory"
	case reached(StepBootScript):
		return began + ", fetched the boot script, never the kernel; check the console and the URLs in the script"
	case servesBootFiles:
		return began + ", never fetched the boot script; check the cabling, the VLAN, DHCP and the boot order"
	}
	return began + ", never reported; check DHCP, the boot order, the console and the ramdisk's callback URL"
}

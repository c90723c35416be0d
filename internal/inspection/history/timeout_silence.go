package history

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/run"
	"muster/internal/store"
)

const addPort = "add it as a port with `muster node import --update`, or boot from the enrolled NIC"

// explainSilence is for a run whose MACs sent no DHCP request. It looks for the machine among the unknown MACs that did.
func explainSilence(ctx context.Context, db TimeoutEvidence, current run.Run, macs []string) (string, error) {
	requests, err := db.UnansweredSince(ctx, current.StartedAt)
	if err != nil {
		return "", err
	}
	if len(macs) == 0 {
		return "never reported; it has no port, and an unknown MAC gets no DHCP without netboot.serve_unknown or auto-discovery" + listUnanswered(requests), nil
	}
	askers := make([]string, len(requests))
	for i, request := range requests {
		askers[i] = request.MAC
	}
	sightings, err := db.Sightings(ctx, askers)
	if err != nil {
		return "", err
	}

	silence := "no DHCP request was heard from " + strings.Join(macs[:min(len(macs), 4)], " or ")
	for _, request := range requests {
		isInInventory := func(s store.Sighting) bool {
			return s.NodeUUID == current.NodeUUID && s.Key == request.MAC && s.GoneAt == 0
		}
		if slices.ContainsFunc(sightings, isInInventory) {
			return fmt.Sprintf("%s; another MAC of this machine asked, %s: %s", silence, describeAsker(request), addPort), nil
		}
	}
	for _, request := range requests {
		if slices.ContainsFunc(macs, func(mac string) bool { return onOneCard(mac, request.MAC) }) {
			return fmt.Sprintf("%s; %s asked, which is so close that it is probably another MAC of this machine: %s", silence, describeAsker(request), addPort), nil
		}
	}
	return silence + "; check the cable, the VLAN, the relay, this host's firewall, and that this NIC is set to boot from the network" + listUnanswered(requests), nil
}

// onOneCard guesses by the makers' habit of numbering a card's ports one after another.
func onOneCard(a, b string) bool {
	const mostPorts = 4
	number := func(mac string) int64 {
		n, _ := strconv.ParseInt(strings.ReplaceAll(mac, ":", ""), 16, 64) // Both are in canonical form.
		return n
	}
	distance := number(a) - number(b)
	return max(distance, -distance) < mostPorts
}

func describeAsker(request run.UnansweredRequest) string {
	if request.Relay == "" {
		return request.MAC
	}
	return request.MAC + " (" + request.Relay + ")"
}

func listUnanswered(requests []run.UnansweredRequest) string {
	const most = 3
	if len(requests) == 0 {
		return ""
	}
	var askers []string
	for _, request := range requests[:min(len(requests), most)] {
		askers = append(askers, describeAsker(request))
	}
	if len(requests) > most {
		askers = append(askers, fmt.Sprintf("and %d more", len(requests)-most))
	}
	return ". Unknown MACs that asked to boot meanwhile: " + strings.Join(askers, ", ")
}

package network

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// EventType is what the names of Neutron's events begin with.
const EventType = "network"

// event is Neutron's word that a port has changed. Its other keys tell us nothing more.
type event struct {
	Name   string `json:"event"`
	PortID string `json:"port_id"`
	MAC    string `json:"mac_address"`
	Status string `json:"status"`
}

func readEvent(raw json.RawMessage) (e event, err error) {
	if json.Unmarshal(raw, &e) != nil {
		return e, fault.Invalid.Errorf("port_id, mac_address and status must be text")
	}
	var isMAC, isUUID bool
	e.MAC, isMAC = node.ParseMAC(e.MAC)
	e.PortID, isUUID = node.ParseUUID(e.PortID)
	switch known := []string{bindPort, unbindPort, deletePort}; {
	case !slices.Contains(known, e.Name):
		err = fault.Invalid.Errorf("no handler knows %.64q; the network events are %s", e.Name, strings.Join(known, ", "))
	case !isMAC:
		err = fault.Invalid.Errorf("mac_address is missing, or is not a MAC")
	case !isUUID:
		err = fault.Invalid.Errorf("port_id is missing, or is not a UUID")
	case e.Status == "" || len(e.Status) > 32:
		err = fault.Invalid.Errorf("status must be a port's status, such as %s", neutron.Active)
	}
	return e, err
}

// Events acts on Neutron's events.
type Events struct {
	// handle acts on an event, or says why it ignores it. An unknown MAC is fault.NotFound.
	handle func(ctx context.Context, e event) (ignored string, err error)
	log    *slog.Logger
}

// Events returns the handler that wakes the changes which wait for an event.
func (s *Service) Events() Events { return Events{handle: s.handle, log: s.Log} }

// IgnoredEvents returns a handler that only logs each event, with the reason given.
func IgnoredEvents(reason string, log *slog.Logger) Events {
	ignore := func(context.Context, event) (string, error) { return reason, nil }
	return Events{handle: ignore, log: log}
}

// Read checks an event, and returns what acts on it. That gives fault.NotFound for an unknown MAC.
func (h Events) Read(raw json.RawMessage) (act func(context.Context) error, err error) {
	e, err := readEvent(raw)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		log := h.log.With("event", e.Name, "mac", e.MAC, "vif", e.PortID, "status", e.Status)
		ignored, err := h.handle(ctx, e)
		switch {
		case err != nil:
			log.Info("network event ignored", "reason", err)
		case ignored != "":
			log.Info("network event ignored", "reason", ignored)
		default:
			log.Info("network event")
		}
		return err
	}, nil
}

// handle records an event and wakes the change that waits for it, or says why it is ignored.
func (s *Service) handle(ctx context.Context, e event) (ignored string, err error) {
	nics, err := s.Store.PortsByAddress(ctx, []string{e.MAC})
	if err != nil {
		return "", err
	}
	if len(nics) == 0 {
		return "", fault.NotFound.Errorf("no port has the MAC %s", e.MAC)
	}
	changes, err := s.Store.NetworkChanges(ctx, nics[0].NodeUUID)
	if err != nil {
		return "", err
	}
	var open store.NetworkChange
	if i := slices.IndexFunc(changes, store.NetworkChange.Open); i >= 0 {
		open = changes[i]
	}
	err = editNICs(ctx, s.Store, nics[0].NodeUUID, func(held store.Attachment, nic node.Port) {
		if nic.Address != e.MAC {
			return
		}
		ignored = whyIgnored(e, nic, held, open)
		if ignored == "" {
			nic.InternalInfo[statusKey] = e.Status
		}
	})
	if err == nil && ignored == "" && open.ID != "" {
		s.Outbox.TrySignal(workflowID(open), run.SignalNetworkEvent)
	}
	return ignored, err
}

// whyIgnored returns "" for the event that an open change waits for. With no change open,
// an event about a port that the node holds still counts: an add does not wait for the second port.
func whyIgnored(e event, nic node.Port, held store.Attachment, open store.NetworkChange) string {
	network, awaited := held.Network, e.Name
	if action, err := findAction(open.Action); err == nil {
		network, awaited = action.Network, action.event
	}
	switch vif := info(nic, vifKey(network)); {
	case network == "":
		return "unexpected: the node is waiting for nothing"
	case e.Name != awaited:
		return "unexpected: the node is waiting for " + awaited
	case vif == "":
		return "early or stale: no Neutron port is noted for this MAC"
	case vif != e.PortID:
		return "stale: the Neutron port for this MAC is " + vif
	case info(nic, statusKey) == e.Status:
		return "repeated"
	}
	return ""
}

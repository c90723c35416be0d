package network

import (
	"cmp"
	"context"
	"errors"
	"time"

	"muster/internal/store"
)

// State is a node's network, as Muster last knew it.
type State struct {
	UUID             string   `json:"uuid"`
	Name             string   `json:"name"`
	NetworkInterface string   `json:"network_interface"`
	Network          string   `json:"network"`     // that it is on or is joining, or ""
	Leaving          []string `json:"leaving"`     // networks whose ports have yet to be removed
	WaitingFor       []string `json:"waiting_for"` // as in driver_internal_info
	Ports            []Port   `json:"ports"`
	Changes          []Change `json:"changes"` // the recent ones, newest first
}

// Port is one network interface of a node, with its port in Neutron.
type Port struct {
	MAC    string `json:"mac"`
	VIF    string `json:"vif"`
	Status string `json:"network_status"`
}

// The states of a change.
const (
	Waiting  = "waiting"
	Finished = "finished"
	Errored  = "error"
)

// Change is one action on a node's network.
type Change struct {
	ID         string     `json:"id"`
	Action     string     `json:"action"`
	State      string     `json:"state"`
	Detail     string     `json:"detail"` // what Neutron last said
	Error      *string    `json:"error"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`
	WorkflowID string     `json:"workflow_id"`
}

func showChange(c store.NetworkChange) Change {
	shown := Change{ID: c.ID, Action: c.Action, State: Waiting, Detail: c.Detail, StartedAt: c.StartedAt.Time(), WorkflowID: workflowID(c)}
	if !c.Open() {
		shown.State = Finished
		shown.FinishedAt = new(c.FinishedAt.Time())
	}
	if c.Error != "" {
		shown.State = Errored
		shown.Error = &c.Error
	}
	return shown
}

// Show returns a node's network state. It does not call Neutron.
func (s *Service) Show(ctx context.Context, ident string) (State, error) {
	n, err := s.Store.Node(ctx, ident)
	if err != nil {
		return State{}, err
	}
	// The changes are read first, so that one that has ended is shown with its results.
	changes, changesErr := s.Store.NetworkChanges(ctx, n.UUID)
	attachments, attachmentsErr := s.Store.Attachments(ctx, n.UUID)
	nics, err := s.Store.PortsOf(ctx, n.UUID)
	state := State{
		UUID: n.UUID, Name: n.Name, NetworkInterface: n.NetworkInterface, WaitingFor: waitingFor(changes),
		Leaving: []string{}, Ports: []Port{}, Changes: []Change{},
	}
	for _, a := range attachments {
		if a.Held() {
			state.Network = a.Network
		} else if !a.Cleared {
			state.Leaving = append(state.Leaving, a.Network)
		}
	}
	for _, nic := range nics {
		port := Port{MAC: nic.Address, Status: info(nic, statusKey)}
		for _, a := range attachments {
			port.VIF = cmp.Or(port.VIF, info(nic, vifKey(a.Network)))
		}
		state.Ports = append(state.Ports, port)
	}
	for _, change := range changes {
		state.Changes = append(state.Changes, showChange(change))
	}
	return state, errors.Join(changesErr, attachmentsErr, err)
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/network"
)

func networkCommand() *cobra.Command {
	cmd := parent("network", "Show and change the Neutron network that a node is on", networkShowCommand())
	for _, action := range network.Actions {
		cmd.AddCommand(networkActionCommand(action))
	}
	return cmd
}

// networkActionCommand turns add_cleaning_network into add-cleaning. The action's own name works too.
func networkActionCommand(action network.Action) *cobra.Command {
	var wait bool
	var vifs []string
	verb, _, _ := strings.Cut(action.Name, "_")
	short := "Take a node off the " + action.Network + " network"
	if action.Attaches() {
		short = "Put a node on the " + action.Network + " network"
	}
	cmd := clientCommand(&cobra.Command{
		Use:     verb + "-" + action.Network + " NODE",
		Aliases: []string{action.Name},
		Short:   short,
		Args:    cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		req := network.Request{Action: action.Name}
		for _, vif := range vifs {
			id, mac, _ := strings.Cut(vif, "=")
			req.VIFs = append(req.VIFs, network.VIF{ID: id, MAC: mac})
		}
		return s.changeNetwork(args[0], req, wait)
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the change has ended, and exit with 1 if it failed")
	if action.Attaches() && action.Network == network.Tenant {
		cmd.Flags().StringArrayVar(&vifs, "vif", nil, "a Neutron port to bind, as `UUID[=MAC]`, with the MAC of the node's port if it matters; repeatable")
	}
	return cmd
}

func (s session) changeNetwork(ident string, req network.Request, wait bool) error {
	change, err := s.api.ChangeNetwork(s.ctx, ident, req)
	if err != nil {
		return err
	}
	if wait {
		change, err = s.awaitChange(ident, change.ID)
		if err != nil {
			return err
		}
	}
	var failure error
	if change.Error != nil {
		failure = fmt.Errorf("%s: %s failed: %s", ident, change.Action, *change.Error)
	}
	printErr := s.print(change, func() error {
		switch change.State {
		case network.Waiting:
			s.line("%s: %s started; `muster network show %s` follows it", ident, change.Action, ident)
		case network.Finished:
			s.line("%s: %s finished: %s", ident, change.Action, change.Detail)
		}
		return nil
	})
	return errors.Join(failure, printErr)
}

// awaitChange returns a change once it has ended.
func (s session) awaitChange(ident, id string) (network.Change, error) {
	var change network.Change
	err := s.waitUntil(func() (bool, error) {
		state, err := s.api.Network(s.ctx, ident)
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(state.Changes, func(c network.Change) bool { return c.ID == id })
		if i < 0 {
			return false, fmt.Errorf("node %s no longer lists the change %s", ident, id)
		}
		change = state.Changes[i]
		return change.State != network.Waiting, nil
	})
	return change, err
}

func networkShowCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "show NODE",
		Short: "Show a node's network, its Neutron ports and the recent changes",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		state, err := s.api.Network(s.ctx, args[0])
		if err != nil {
			return err
		}
		return s.print(state, func() error { return s.printNetwork(state) })
	})
}

func (s session) printNetwork(state network.State) error {
	summary := [][]string{
		{"Network interface", orDash(state.NetworkInterface)},
		{"Network", orDash(state.Network)},
		{"Leaving", orDash(strings.Join(state.Leaving, ", "))},
		{"Waiting for", orDash(strings.Join(state.WaitingFor, ", "))},
	}
	if err := s.table(nil, summary); err != nil {
		return err
	}

	var ports [][]string
	for _, port := range state.Ports {
		ports = append(ports, []string{port.MAC, orDash(port.VIF), orDash(port.Status)})
	}
	s.line("")
	if err := s.table([]string{"MAC", "NEUTRON PORT", "STATUS"}, ports); err != nil {
		return err
	}

	if len(state.Changes) == 0 {
		return nil
	}
	var changes [][]string
	for _, change := range state.Changes {
		detail := change.Detail
		if change.Error != nil {
			detail = *change.Error
		}
		changes = append(changes, []string{localTime(change.StartedAt), change.Action, change.State, detail})
	}
	s.line("")
	return s.table([]string{"TIME", "ACTION", "STATE", "DETAIL"}, changes)
}

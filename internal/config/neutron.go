package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Neutron says how the built-in registry's nodes are attached to networks.
type Neutron struct {
	URL string `key:"url" help:"Neutron's API, for nodes whose network_interface is neutron. With ironic.url it is not used."`

	OpenStack

	InspectionNetwork     string        `key:"inspection_network" help:"The network that a node joins while it is inspected, by name or UUID."`
	ProvisioningNetwork   string        `key:"provisioning_network" help:"The network of add_provisioning_network, by name or UUID."`
	CleaningNetwork       string        `key:"cleaning_network" help:"The network of add_cleaning_network, by name or UUID."`
	InspectionDHCPOptions []string      `key:"inspection_dhcp_options" help:"Options for Neutron's DHCP server to give on the inspection network, each as NAME=VALUE."`
	Timeout               time.Duration `key:"timeout" default:"2m" help:"How long a change of a node's network may take."`
	PollPeriod            time.Duration `key:"poll_period" default:"10s" help:"How often a change that has heard no event asks Neutron."`
	RepairPeriod          time.Duration `key:"repair_period" default:"1m" help:"How often to remove the ports that a failed removal left."`
	MaxCalls              int           `key:"max_calls" default:"8" help:"The most calls that one worker has in flight to Neutron."`
}

func (n Neutron) check(*Config) error {
	hasNetwork := n.InspectionNetwork != "" || n.ProvisioningNetwork != "" || n.CleaningNetwork != ""
	if n.URL == "" && (hasNetwork || n.hasLogin()) {
		return errors.New("setting neutron.url is missing, though there is a network or a login for Neutron; set it to Neutron's API")
	}
	if n.MaxCalls < 1 {
		return errors.New("setting neutron.max_calls: give at least 1")
	}
	for _, option := range n.InspectionDHCPOptions {
		if name, value, _ := strings.Cut(option, "="); name == "" || value == "" {
			return fmt.Errorf("setting neutron.inspection_dhcp_options: write %q as NAME=VALUE", option)
		}
	}
	return errors.Join(
		serviceURL("neutron.url", n.URL),
		n.checkLogin("neutron"),
		atLeast("neutron.timeout", n.Timeout, time.Second),
		atLeast("neutron.poll_period", n.PollPeriod, 100*time.Millisecond),
		atLeast("neutron.repair_period", n.RepairPeriod, time.Second))
}

// Network returns the inspection, provisioning or cleaning network, or says which setting is missing.
func (n Neutron) Network(purpose string) (string, error) {
	var name string
	switch purpose {
	case "inspection":
		name = n.InspectionNetwork
	case "provisioning":
		name = n.ProvisioningNetwork
	case "cleaning":
		name = n.CleaningNetwork
	}
	switch {
	case n.URL == "":
		return "", fmt.Errorf("settings neutron.url and neutron.%s_network are missing", purpose)
	case name == "":
		return "", fmt.Errorf("setting neutron.%s_network is missing", purpose)
	}
	return name, nil
}

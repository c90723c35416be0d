package config

import "time"

// BMC says how patient the drivers are.
type BMC struct {
	Timeout      time.Duration `key:"timeout" default:"10s" help:"How long one request to a BMC may take."`
	PowerTimeout time.Duration `key:"power_timeout" default:"60s" help:"How long a power change may take to show."`
}

// Boot says what is served to machines that boot from the network.
type Boot struct{}

// PXEFilter says how the inspection DHCP server is kept from answering other machines.
type PXEFilter struct {
	Driver     string        `key:"driver" default:"none" oneof:"none,iptables,dnsmasq" help:"How DHCP is filtered."`
	Interface  string        `key:"interface" help:"The interface that DHCP is served on, for the iptables driver."`
	Hostsdir   string        `key:"hostsdir" help:"dnsmasq's dhcp-hostsdir, for the dnsmasq driver."`
	SyncPeriod time.Duration `key:"sync_period" default:"15s" help:"How often the whole filter is written again."`
}

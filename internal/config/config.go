// Package config reads Muster's settings from a YAML file, the environment and --set.
//
// A setting is a struct field with the tags key, help and, optionally, default and
// oneof. A section that has a check method is asked to validate itself.
package config

import "time"

// Config holds every setting, by section.
type Config struct {
	API           API           `key:"api"`
	Auth          Auth          `key:"auth"`
	Database      Database      `key:"database"`
	Temporal      Temporal      `key:"temporal"`
	Log           Log           `key:"log"`
	Inspection    Inspection    `key:"inspection"`
	AutoDiscovery AutoDiscovery `key:"auto_discovery"`
	Retention     Retention     `key:"retention"`
	Webhooks      Webhooks      `key:"webhooks"`
	Policies      Policies      `key:"policies"`
	Rules         Rules         `key:"rules"`
	BMC           BMC           `key:"bmc"`
	Boot          Boot          `key:"boot"`
	PXEFilter     PXEFilter     `key:"pxe_filter"`
	Netboot       Netboot       `key:"netboot"`
	Ironic        Ironic        `key:"ironic"`
	Neutron       Neutron       `key:"neutron"`
}

// Log says what is logged, and how.
type Log struct {
	Level  string `key:"level" default:"info" oneof:"debug,info,warn,error" help:"The least severe messages to log."`
	Format string `key:"format" default:"text" oneof:"text,json" help:"The form of each log line."`
}

// Retention says how long past runs, batches and the audit trail are kept.
type Retention struct {
	MaxAge      time.Duration `key:"max_age" default:"8760h" help:"Runs older than this are removed; 0 keeps them. A node's latest run and inventory always stay."`
	RunsPerNode int           `key:"runs_per_node" default:"20" help:"How many runs are kept for each node; 0 keeps all."`
	BatchAge    time.Duration `key:"batch_age" default:"2160h" help:"Batches that ended longer ago are removed; 0 keeps them."`
	AuditAge    time.Duration `key:"audit_age" default:"8760h" help:"Entries of the audit trail that are older are removed; 0 keeps them."`
	Period      time.Duration `key:"period" default:"1h" help:"How often old runs are removed."`
}

func (r Retention) check(*Config) error { return atLeast("retention.period", r.Period, time.Second) }

package config

// Processing holds the hooks' settings. They belong to the inspection section.
type Processing struct {
	Hooks                   []string `key:"hooks" default:"$default_hooks" help:"The hooks to run, in order."`
	AddPorts                string   `key:"add_ports" default:"all" oneof:"all,active,pxe,disabled" help:"Which NICs get a port."`
	KeepPorts               string   `key:"keep_ports" default:"all" oneof:"all,present,added" help:"Which existing ports are kept."`
	DiskPartitioningSpacing int      `key:"disk_partitioning_spacing" default:"1" help:"GiB taken off the root disk's size for local_gb."`
}

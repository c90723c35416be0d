package hooks

// cpus sets properties.cpus to the number of logical CPUs.
var cpus = hook{name: "cpus", step: func(r *run) error {
	r.setAmount("cpus", int64(r.inventory.CPU.Count), "cpu.count")
	return nil
}}

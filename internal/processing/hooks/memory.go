package hooks

// memory sets properties.memory_mb.
var memory = hook{name: "memory", step: func(r *run) error {
	r.setAmount("memory_mb", r.inventory.Memory.PhysicalMB, "memory.physical_mb")
	return nil
}}

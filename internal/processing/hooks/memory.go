package hooks

// memory sets properties.memory_mb.
var memory = hook{
	name: "memory",
	step: func(s *state) error {
		s.setAmount("memory_mb", s.report.MemoryMB(), "memory.physical_mb")
		return nil
	},
}

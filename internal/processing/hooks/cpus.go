package hooks

// cpus sets properties.cpus to the number of logical CPUs.
var cpus = hook{
	name: "cpus",
	step: func(s *state) error {
		s.setAmount("cpus", int64(s.inventory.CPU.Count), "cpu.count")
		return nil
	},
}

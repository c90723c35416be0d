package hooks

// cpus sets properties.cpus to the number of logical CPUs.
var cpus = hook{
	name: "cpus",
	step: func(s *state) error {
		s.setAmount("cpus", int64(s.report.CPUCount()), "cpu.count")
		return nil
	},
}

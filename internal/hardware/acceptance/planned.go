package acceptance

// PlannedCable is a cable of a node, as a plan has it.
type PlannedCable struct {
	NIC    string // a name, a MAC or a slot
	Switch string
	Port   string
	// MAC is that of the NIC which the plan means. It is empty if the node has none such.
	MAC string
}

// PlannedCables returns the cables that the plans give to a node.
func (e *Expectations) PlannedCables(s Subject) (cables []PlannedCable) {
	if e == nil {
		return nil
	}
	j := cableJudge{nics: s.Hardware.NICs}
	for _, c := range e.plan.Of(s.Row.Name, s.Row.UUID) {
		planned := PlannedCable{NIC: c.NIC, Switch: c.Switch, Port: c.Port}
		if nic := j.nicOf(c); nic != nil {
			planned.MAC = nic.MAC
		}
		cables = append(cables, planned)
	}
	return cables
}

package run

// Ending is how an inspection ended that Ironic ran by itself.
type Ending struct {
	// At is by Ironic's clock, and tells the inspection from the node's others.
	At Time
	// Outcome is Reported for a success. Any other has a Reason.
	Outcome Outcome
	Reason  string
	Source  Source
	// Report is the stored inventory of a success, in the shape of a ramdisk's report.
	Report []byte
}

// Kind is that of the run which records the inspection.
func (e Ending) Kind() Kind {
	if e.Source == FromBMC {
		return FollowedBMC
	}
	return Followed
}

package config

import (
	"errors"
	"fmt"
	"time"
)

// NoPolicies is the value of policies.source that turns policies off.
const NoPolicies = "none"

// Policies says where the Rego policies come from.
type Policies struct {
	Source     string        `key:"source" help:"A directory, a git URL, the word examples for the shipped policies, or none to turn policies off. Unset, a worker uses the revision in force, and muster dev has no policies."`
	Ref        string        `key:"ref" help:"The branch, tag or commit of a git source. Unset means its default branch."`
	Subdir     string        `key:"subdir" help:"The directory within the source that holds the policies."`
	PollPeriod time.Duration `key:"poll_period" default:"10s" help:"How often to look for a new revision."`
	SecretsDir string        `key:"secrets_dir" help:"A directory with one file for each secret that a policy may name. Beside Ironic it also has the passwords by which BMCs are read."`
	Timeout    time.Duration `key:"timeout" default:"10s" help:"The most CPU time that judging one node may take."`
	MemoryMiB  int           `key:"memory_mib" default:"192" help:"The most memory that judging one node may take, beside the compiled policies and their data."`
}

func (p Policies) check(*Config) error {
	const leastMemoryMiB = 64
	if p.MemoryMiB < leastMemoryMiB {
		return fmt.Errorf("setting policies.memory_mib: %d is too little; give at least %d", p.MemoryMiB, leastMemoryMiB)
	}
	return errors.Join(
		atLeast("policies.poll_period", p.PollPeriod, 100*time.Millisecond),
		atLeast("policies.timeout", p.Timeout, time.Millisecond))
}

// Rules says how JSON rules behave.
type Rules struct {
	Revert *bool `key:"revert" help:"Whether a new rule's effects are undone when it stops matching. Unset means true, or false with ironic.url."`
}

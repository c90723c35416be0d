package processing

import (
	"fmt"

	"muster/internal/node/plan"
	"muster/policies"
)

// withoutEffects keeps what the policies think of a machine, and drops what they would change on it.
// They go on owning what they set in earlier runs.
func withoutEffects(judgement policies.Judgement, machine plan.Machine, owned []policies.Effect) policies.Judgement {
	wanted := plan.Make(machine, machine, judgement.Node)
	if judgement.Ports != nil {
		wanted.EditPorts(machine, judgement.Ports)
	}
	if !wanted.IsEmpty() {
		warning := fmt.Sprintf("ironic.follow_effects is off, so what the policies ask for is not written to Ironic: %s", wanted.Summary())
		judgement.Warnings = append(judgement.Warnings, warning)
	}
	judgement.Node = machine.Node
	judgement.Ports = nil
	judgement.Owned = owned
	return judgement
}

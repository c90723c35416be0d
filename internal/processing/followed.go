package processing

import (
	"fmt"

	"muster/internal/node/plan"
	"muster/policies"
)

// withoutEffects keeps what the policies think of a machine, and drops what they would change on it.
// They go on owning what they set in earlier runs.
func withoutEffects(judgement policies.Judgement, machine plan.Machine, owned []policies.Effect) policies.Judgement {
	if wanted := planOf(machine, machine, judgement); !wanted.IsEmpty() {
		warning := fmt.Sprintf("ironic.follow_effects is off, so what the policies ask for is not written to Ironic: %s", wanted.Summary())
		judgement.Warnings = append(judgement.Warnings, warning)
	}
	judgement.Node = machine.Node
	judgement.Ports = nil
	judgement.Owned = owned
	return judgement
}

package bmc

import (
	"context"
	"slices"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/config"
	"muster/internal/node"
)

// checkBusyTimeout takes the place of bmc.busy_timeout in a check, for which an operator is waiting.
const checkBusyTimeout = 3 * time.Second

// Checked is what a check of a BMC found.
type Checked struct {
	Power    node.PowerState // "" if it could not be read
	Model    string          // "" if the BMC does not tell
	Problems []protocol.Problem
}

// Check logs in to the node's BMC, changes nothing, and says what would keep the machine from being inspected.
func (d Driver) Check(ctx context.Context, settings config.BMC, n node.Node) Checked {
	settings.BusyTimeout = min(settings.BusyTimeout, checkBusyTimeout)
	conn, err := d.Connect(ctx, settings, n)
	if err != nil {
		return Checked{Problems: []protocol.Problem{protocol.ProblemOf(err)}}
	}
	defer conn.Close()
	power, err := conn.Power(ctx)
	if err != nil {
		return Checked{Problems: []protocol.Problem{protocol.ProblemOf(err)}}
	}
	model, problems := conn.session.Check(ctx)
	if conn.leavesBootDevice {
		problems = slices.DeleteFunc(problems, func(p protocol.Problem) bool { return p.Cause == protocol.NoBootOverride })
	}
	if err := ctx.Err(); err != nil && len(problems) == 0 {
		// What was not read must not pass for being in order.
		problems = []protocol.Problem{{Cause: protocol.OtherCause, Message: "the check was cut short: " + err.Error()}}
	}
	return Checked{Power: power, Model: model, Problems: problems}
}

//go:build linux

package pid1

import (
	"context"

	"muster/internal/agent"
	"muster/internal/agent/hardware"
	"muster/internal/agent/shorttest"
)

// tester tests the machine that the ramdisk runs on.
type tester struct {
	shorttest.Machine
	log *logBuffer
}

func (t tester) Refresh(ctx context.Context, report agent.Report) agent.Report {
	report.Health = new(hardware.ReadHealth(ctx, report.Inventory))
	report.Logs = t.log.archive()
	return report
}

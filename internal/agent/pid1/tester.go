//go:build linux

package pid1

import (
	"context"

	"muster/internal/agent"
	"muster/internal/agent/shorttest"
)

// tester tests the machine that the ramdisk runs on.
type tester struct {
	shorttest.Machine
	log *logBuffer
}

func (t tester) Refresh(_ context.Context, report agent.Report) agent.Report {
	report.Health = nil
	report.Logs = t.log.archive()
	return report
}

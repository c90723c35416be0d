//go:build linux

package pid1

import (
	"strings"
	"testing"
	"testing/synctest"

	"muster/internal/agent/modules"
	"muster/internal/hardware/inventory"
)

func TestADriverThatHangsHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		l := &loader{index: modules.Index{"raid": {}, "nic": {}}, tried: map[string]error{}, limit: driverLimit}
		l.insert = func(path string) error {
			if strings.Contains(path, "raid") {
				<-release
			}
			return nil
		}
		if raidErr, nicErr := l.load("raid"), l.load("nic"); raidErr == nil || nicErr != nil {
			t.Errorf("got %v and %v", raidErr, nicErr)
		}
		report := inventory.Report{Unread: l.unread()}
		if report.Complete(inventory.ListDisks) || !strings.HasSuffix(report.Unread[0].Reason, ": raid") {
			t.Errorf("unread: %v", report.Unread)
		}

		close(release)
		synctest.Wait()
		if unread := l.unread(); unread != nil {
			t.Errorf("once it has loaded: %v", unread)
		}
	})
}

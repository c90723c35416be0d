package workflows_test

import (
	"context"
	"errors"
	"testing"

	"muster/internal/bmc/redfish/tree"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

func (w *world) ReadHardware(context.Context, node.Node) (tree.Reading, error) {
	return tree.Reading{Report: []byte(`{"inventory": {}}`)}, w.do("read")
}

func (r *rig) startOutOfBand() *rig {
	var err error
	r.run, err = r.service.StartOutOfBand(r.t.Context(), "n1")
	r.ok(err)
	return r
}

func TestTheBMCMethodOpensNoFilterAndSwitchesNothing(t *testing.T) {
	newIdleRig(t, true).startOutOfBand().ends("read judge", "")
	newIdleRig(t, true, &twice{}).startOutOfBand().ends("read judge", "")
}

func TestAReadingIsRetriedOnlyWhileThatMayHelp(t *testing.T) {
	r := newIdleRig(t, true).startOutOfBand()
	r.failing("read", 2, fault.Unavailable)
	r.ends("read read read judge", "")

	r = newIdleRig(t, true).startOutOfBand()
	r.failing("read", 100, fault.Unavailable)
	r.ends("read read read read", "could not read the BMC: read broke")

	r = newIdleRig(t, true).startOutOfBand()
	r.failing("read", 100, fault.Unauthorized)
	r.ends("read", "could not read the BMC: read broke")
}

func TestProcessingThatFailsWithinTheReadingIsDoneAgainByItself(t *testing.T) {
	r := newIdleRig(t, true).startOutOfBand()
	r.failing("judge", 2, fault.Unavailable)
	r.ends("read judge judge judge", "")

	r = newIdleRig(t, true).startOutOfBand()
	r.failing("judge", 100, fault.Invalid)
	r.ends("read judge judge", "judge broke")
}

func TestAnAbortDuringAReadingStoresNothing(t *testing.T) {
	r := newIdleRig(t, true).startOutOfBand()
	r.faults["read"] = func() error {
		_, err := r.service.Abort(t.Context(), "n1")
		return err
	}
	r.ends("read", run.AbortedText)
	if _, err := r.db.LastReported(t.Context(), r.run.NodeUUID, run.FromBMC); !errors.Is(err, fault.NotFound) {
		t.Errorf("the report: %v", err)
	}
}

func TestANodeThatGoesIntoServiceDuringProcessingKeepsItsProperties(t *testing.T) {
	r := newIdleRig(t, true).startOutOfBand()
	r.faults["judge"] = func() error {
		r.adopt()
		return nil
	}
	r.ends("read judge", "")
	n, err := r.db.Node(t.Context(), r.run.NodeUUID)
	r.ok(err)
	if len(n.Properties) > 0 || n.Extra["seen"] != true {
		t.Errorf("properties %v, extra %v", n.Properties, n.Extra)
	}
}

func TestTheTwoMethodsKeepOutOfEachOthersWay(t *testing.T) {
	r := newRig(t, true)
	if _, err := r.service.StartOutOfBand(t.Context(), "n1"); !errors.Is(err, fault.Conflict) {
		t.Errorf("a reading during a boot: %v", err)
	}

	r = newIdleRig(t, true).startOutOfBand()
	first := r.run.ID
	if r.startOutOfBand().run.ID != first {
		t.Error("a repeated start did not join the run")
	}
	if err := r.storeReport(); !errors.Is(err, inspection.ErrRefused) {
		t.Errorf("a ramdisk's report during a reading: %v", err)
	}
	booting, err := r.db.Booting(t.Context())
	if err != nil || len(booting) > 0 {
		t.Errorf("the PXE filter would open for %v: %v", booting, err)
	}
	_, err = r.service.Start(t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
	r.ok(err)
	r.ends("", "Superseded")

	r = newIdleRig(t, true).startOutOfBand()
	r.setState(node.InspectWait)
	if _, err := r.service.StartOutOfBand(t.Context(), "n1"); !errors.Is(err, fault.Conflict) {
		t.Errorf("a reading while the registry waits for an inspection: %v", err)
	}
}

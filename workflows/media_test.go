package workflows_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/sdk/interceptor"

	"muster/internal/boot/media"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

func (w *world) PrepareMediaBoot(ctx context.Context, _ node.Node, _ string) (string, error) {
	if failure := w.faults["log in"]; failure != nil {
		return "", failure()
	}
	if err := fence.Check(ctx); err != nil {
		return "", err
	}
	return "CD", w.do("insert")
}

func (w *world) EjectMedia(context.Context, node.Node, []string) (bool, error) {
	return true, w.do("eject")
}

// newIdleMediaRig has a PXE filter, and a node that asks for virtual media.
func newIdleMediaRig(t *testing.T, more ...interceptor.WorkerInterceptor) *rig {
	r := newIdleRig(t, true, more...)
	r.service.Media = media.Planner{BaseURL: "http://192.0.2.2:5050"}
	r.editNode(func(n *node.Node) {
		n.Driver = "redfish"
		n.Other = jsondoc.Object{"boot_interface": node.VirtualMedia}
	})
	return r
}

func newMediaRig(t *testing.T, more ...interceptor.WorkerInterceptor) *rig {
	r := newIdleMediaRig(t, more...)
	r.ok(r.start())
	return r
}

func (r *rig) start() (err error) {
	r.run, err = r.service.Start(r.t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
	return err
}

func (r *rig) editNode(edit func(*node.Node)) {
	_, err := r.db.UpdateNode(r.t.Context(), "n1", func(n *node.Node) error {
		edit(n)
		return nil
	})
	r.ok(err)
}

func (r *rig) wantEvent(text string) {
	r.t.Helper()
	events, err := r.db.Events(r.t.Context(), r.run.ID)
	r.ok(err)
	if !slices.ContainsFunc(events, func(e run.Event) bool { return strings.Contains(e.Message, text) }) {
		r.t.Errorf("no %q in %+v", text, events)
	}
}

func (r *rig) wantToEject(count int) {
	r.t.Helper()
	if owed, err := r.db.MediaToEject(r.t.Context(), r.run.NodeUUID); err != nil || len(owed) != count {
		r.t.Errorf("%d ISOs are left to eject (%v), want %d", len(owed), err, count)
	}
}

func TestTheISOIsEjectedAtEveryEnding(t *testing.T) {
	for name, c := range map[string]struct {
		arrange          func(*rig)
		effects, failure string
	}{
		"finished": {func(r *rig) { r.whileWaiting(r.report) }, "insert on judge off eject", ""},
		"timeout":  {func(*rig) {}, "insert on off eject", "its BMC took the ISO, never read it; check that the BMC can reach boot.media_url"},
		"abort":    {func(r *rig) { r.whileWaiting(r.env.CancelWorkflow) }, "insert on off eject", "Canceled by operator"},
		"the insert fails": {
			func(r *rig) { r.failing("insert", 1, fault.Invalid) }, "insert eject", "insert broke",
		},
		"the power-off fails": {
			func(r *rig) { r.whileWaiting(r.report); r.failing("off", 1, fault.Invalid) }, "insert on judge off eject", "off broke",
		},
		"the BMC refuses the login": {
			func(r *rig) { r.failing("log in", 1, fault.Unauthorized) }, "", "log in broke",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newMediaRig(t)
			c.arrange(r)
			r.ends(c.effects, c.failure)
			r.wantToEject(0)
		})
	}
}

func TestEveryStepOfVirtualMediaMayRunTwice(t *testing.T) {
	r := newMediaRig(t, &twice{})
	r.whileWaiting(r.report)
	r.ends("insert on judge off off eject", "")
}

func TestAFailedEjectIsOnlyAWarning(t *testing.T) {
	r := newMediaRig(t)
	r.whileWaiting(r.report)
	r.failing("eject", 1, fault.Invalid)
	r.ends("insert on judge off eject", "")
	r.wantEvent("could not eject the ISO: eject broke")
	r.wantToEject(1)
}

func TestNothingIsEjectedFromAMachineInService(t *testing.T) {
	r := newMediaRig(t)
	r.whileWaiting(r.adopt)
	r.ends("insert on", "Introspection timeout")
	r.wantEvent("the ISO was not ejected")
}

func TestASupersededRunEjectsNothing(t *testing.T) {
	r := newMediaRig(t)
	r.whileWaiting(func() {
		r.run = r.replaceRun()
		r.env.SignalWorkflow(run.SignalAbort, nil)
	})
	r.ends("insert on", "Canceled by operator")
	r.wantToEject(1)
}

func TestASuccessorThatBootsFromTheNetworkEjectsTheEarlierISO(t *testing.T) {
	r := newMediaRig(t)
	_, err := r.db.MarkInserting(t.Context(), r.run.ID)
	r.ok(err)
	r.editNode(func(n *node.Node) { n.Other = nil })
	r.endWhileWaiting(r.replaceRun())
	r.ends("earlier-ends open-filter prepare on close-filter off eject", "Introspection timeout")
	r.wantToEject(0)
}

func TestVirtualMediaWaitsForTheEndOfAnUpgrade(t *testing.T) {
	r := newIdleMediaRig(t)
	r.service.Store = upgradingStore{Store: r.db, world: r.world}
	r.upgradeIncomplete = true
	if err := r.start(); !errors.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "--finalize") {
		t.Errorf("got %v", err)
	}
}

func TestWithoutItsSettingsVirtualMediaIsTheNetworkAsBefore(t *testing.T) {
	r := newIdleMediaRig(t)
	r.service.Media = media.Planner{}
	r.ok(r.start())
	r.whileWaiting(r.report)
	r.ends("open-filter prepare on judge close-filter off", "")
	r.wantEvent("neither boot.dir nor boot.media_url is set")
}

func TestOnlyARamdiskWithoutAnAddressGetsDHCP(t *testing.T) {
	for address, want := range map[string]int{"": 1, "192.0.2.50/24": 0} {
		r := newIdleMediaRig(t)
		r.editNode(func(n *node.Node) { n.DriverInfo[node.RamdiskIPKey] = address })
		r.ok(r.start())
		if booting, err := r.db.Booting(t.Context()); err != nil || len(booting) != want {
			t.Errorf("with the address %q, the filter lets in %v, %v", address, booting, err)
		}
	}
}

package builtin_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fence"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

// moment is how long a simulated BMC stays busy, in place of a real one's many seconds.
const moment = 250 * time.Millisecond

func TestVendorsThatTakeTheOverrideOnlyInTheSettingsObject(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"iDRAC10": {quirks: sim.Quirks{Settings: sim.OnlySettings}, patches: 1},
		"AMI, with the object's own ETag": {
			quirks:  sim.Quirks{Vendor: "Ami", Settings: sim.OnlyFutureState, Mode: sim.NeedsMode, ETag: sim.ETagInHeader},
			patches: 1,
		},
	})
}

func TestVendorsWhoseSettingsObjectMayNotBeThePlace(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"iDRAC9 and XCC lack the override there": {quirks: sim.Quirks{Settings: sim.SettingsLackBoot}, patches: 1},
		"OpenBMC has it in both":                 {quirks: sim.Quirks{Settings: sim.SettingsWin}, patches: 1},
		"the settings refuse it":                 {quirks: sim.Quirks{Settings: sim.SettingsRefuseBoot}},
		"the system refuses it":                  {quirks: sim.Quirks{Settings: sim.SettingsHideBoot}},
	})
}

func inLegacyMode(_ *testing.T, r *vendorRig) { r.server.SetBootMode("Legacy") }

func TestVendorsThatNeedTheBootMode(t *testing.T) {
	supermicro := sim.Quirks{Vendor: "Supermicro", Mode: sim.ForgetsMode}
	ami := sim.Quirks{Vendor: "Ami", Mode: sim.NeedsMode}
	unknownMode := func(_ *testing.T, r *vendorRig) { r.server.SetBootMode("") }
	runVendorCases(t, map[string]vendorCase{
		"Supermicro keeps UEFI":           {quirks: supermicro, patches: 1},
		"Supermicro gets the node's mode": {quirks: supermicro, before: inLegacyMode, bootMode: "uefi", patches: 1},
		"AMI keeps Legacy":                {quirks: ami, before: inLegacyMode, mode: "Legacy", patches: 1},
		"AMI with no mode gets UEFI":      {quirks: ami, before: unknownMode, patches: 1},
		"another that forgets it":         {quirks: sim.Quirks{Mode: sim.ForgetsMode}, patches: 2},
		"another that needs it":           {quirks: sim.Quirks{Mode: sim.NeedsMode}, patches: 2},
	})
}

func TestVendorsThatRefuseTheBootMode(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"iLO is not sent an unchanged one": {quirks: sim.Quirks{Mode: sim.RefusesMode}, bootMode: "uefi", patches: 1},
		"old firmware lacks it":            {quirks: sim.Quirks{Mode: sim.LacksMode}, bootMode: "uefi", patches: 1},
		"old Supermicro lacks it":          {quirks: sim.Quirks{Vendor: "Supermicro", Mode: sim.LacksMode}, patches: 2},
		"it is sent when it must change":   {bootMode: "bios", mode: "Legacy", patches: 1},
		"it must change and cannot": {
			quirks: sim.Quirks{Mode: sim.RefusesMode}, bootMode: "bios",
			failure: "Base.1.8.PropertyNotWritable: BootSourceOverrideMode cannot be written",
		},
	})
}

func TestVendorsThatMindOverrideEnabled(t *testing.T) {
	onceFromCD := func(t *testing.T, r *vendorRig) {
		must(t, r.registry.SetBootDevice(t.Context(), r.current(t), bmc.CDROM, false))
	}
	runVendorCases(t, map[string]vendorCase{
		"an unchanged one is refused": {quirks: sim.Quirks{RefusesUnchangedEnabled: true}, before: onceFromCD},
		"an omitted one is reset":     {quirks: sim.Quirks{ResetsOmittedEnabled: true}, before: onceFromCD, patches: 1},
	})
}

func TestVendorsThatAllowOnlyOnce(t *testing.T) {
	lenovo := sim.Quirks{OnlyOnce: true}
	alwaysFromDisk := func(t *testing.T, r *vendorRig) {
		must(t, r.registry.SetBootDevice(t.Context(), r.current(t), bmc.Disk, true))
	}
	runVendorCases(t, map[string]vendorCase{
		"a persistent network boot": {quirks: lenovo, info: jsondoc.Object{"force_persistent_boot_device": true}, patches: 1},
		"after a persistent disk":   {quirks: lenovo, before: alwaysFromDisk, patches: 1},
	})
}

func TestAPersistentDeviceIsRenewedWhereTheBMCAllowsOnlyOnce(t *testing.T) {
	r := newVendorRig(t, vendorCase{quirks: sim.Quirks{OnlyOnce: true}})
	reboot := func() {
		must(t, r.registry.PowerOff(t.Context(), r.current(t)))
		must(t, r.registry.Boot(t.Context(), r.current(t)))
	}
	must(t, r.registry.SetBootDevice(t.Context(), r.current(t), bmc.PXE, true))
	for range 3 {
		reboot()
	}
	equal(t, "network boots", r.server.Boots(), 3)
	device, persistent, err := r.registry.BootDevice(t.Context(), r.current(t))
	must(t, err)
	equal(t, "boot device", []any{device, persistent}, []any{bmc.PXE, true})

	must(t, r.registry.SetBootDevice(t.Context(), r.current(t), bmc.Disk, false))
	reboot()
	reboot()
	equal(t, "network boots after another choice", r.server.Boots(), 3)
}

func TestVendorsThatRefuseAChangeDuringPOST(t *testing.T) {
	duringPOST := sim.Refusal{Status: http.StatusBadRequest, MessageID: "iLO.2.14.UnableToModifyDuringSystemPOST"}
	runVendorCases(t, map[string]vendorCase{
		"the power goes off first": {quirks: sim.Quirks{RefusesOverrideWhileOn: true}, patches: 1},
		"it goes on saying so":     {quirks: sim.Quirks{Busy: duringPOST, BusyFor: moment}},
	})
}

func TestVendorsThatAreBusyAfterAChange(t *testing.T) {
	iLO := sim.Refusal{Status: http.StatusBadRequest, MessageID: "iLO.2.14.InvalidOperationForSystemState"}
	iDRAC := sim.Refusal{Status: http.StatusInternalServerError, MessageID: "IDRAC.2.8.SYS518", Message: "Not ready."}
	inOK := iDRAC
	inOK.Status = http.StatusOK
	runVendorCases(t, map[string]vendorCase{
		"iLO":                  {quirks: sim.Quirks{Busy: iLO, BusyFor: moment}},
		"iDRAC, even to reads": {quirks: sim.Quirks{Busy: iDRAC, BusyFor: moment, BusyReads: true}},
		"inside a 200":         {quirks: sim.Quirks{Busy: inOK, BusyFor: moment, BusyReads: true}},
		"for ever": {
			quirks:  sim.Quirks{Busy: iLO, BusyFor: time.Hour},
			before:  func(_ *testing.T, r *vendorRig) { r.registry.BMC.BusyTimeout = moment },
			failure: "HTTP 400: iLO.2.14.InvalidOperationForSystemState",
		},
	})
}

func TestVendorsThatRefuseOnAfterAPowerOff(t *testing.T) {
	if limit := config.Default().BMC.BusyTimeout; limit <= time.Minute {
		t.Errorf("bmc.busy_timeout is %s, and iDRAC10 may refuse for a minute", limit)
	}
	runVendorCases(t, map[string]vendorCase{"iDRAC10": {quirks: sim.Quirks{ConflictFor: 2 * moment}, patches: 1}})
}

func TestVendorsWhoseSuccessIsNotYetOne(t *testing.T) {
	pendingJob := sim.Refusal{Status: http.StatusOK, MessageID: "IDRAC.2.8.SYS011", Message: "A job is pending."}
	runVendorCases(t, map[string]vendorCase{
		"an error inside a 200": {quirks: sim.Quirks{OverrideRefusal: pendingJob}, failure: "HTTP 200: IDRAC.2.8.SYS011: A job is pending."},
		"tasks":                 {quirks: sim.Quirks{TaskTime: moment}, patches: 1},
		"a task that fails":     {quirks: sim.Quirks{TaskTime: moment, OverrideRefusal: pendingJob}, failure: "IDRAC.2.8.SYS011: A job is pending."},
		"a task that does not end": {
			quirks: sim.Quirks{TaskTime: time.Hour},
			before: func(_ *testing.T, r *vendorRig) {
				r.server.SetPower(false)
				r.registry.BMC.PowerTimeout = moment
			},
			failure: "did not end within " + moment.String(), patches: 1,
		},
		"a write without effect": {
			quirks:  sim.Quirks{IgnoresOverride: true},
			before:  func(_ *testing.T, r *vendorRig) { r.registry.BMC.PowerTimeout = moment },
			failure: `does not show it: it has target "None"`,
		},
	})
}

func TestVendorsThatMindIfMatch(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"from the header": {quirks: sim.Quirks{ETag: sim.ETagInHeader}, patches: 1},
		"from the body":   {quirks: sim.Quirks{ETag: sim.ETagInBody}, patches: 1},
		"without W":       {quirks: sim.Quirks{ETag: sim.StrongETag}, patches: 2},
		"an asterisk":     {quirks: sim.Quirks{ETag: sim.AnyETag}, patches: 3},
		"none":            {quirks: sim.Quirks{ETag: sim.RefusesETag}, patches: 4},
	})
}

func TestVendorsWithResetTypesInActionInfo(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"the usual ones": {quirks: sim.Quirks{ResetTypes: []string{"On", "ForceOff"}}},
		"only others":    {quirks: sim.Quirks{ResetTypes: []string{"ForceOn", "GracefulShutdown"}}},
		"only a restart": {quirks: sim.Quirks{ResetTypes: []string{"ForceOff", "ForceRestart"}}, failure: "it offers only [ForceOff ForceRestart]"},
	})
}

func TestVendorsThatDoNotKnowThePowerForAWhile(t *testing.T) {
	runVendorCases(t, map[string]vendorCase{
		"Reset":   {quirks: sim.Quirks{UnknownPower: "Reset", UnknownPowerFor: moment}},
		"Unknown": {quirks: sim.Quirks{UnknownPower: "Unknown", UnknownPowerFor: moment}},
		"null":    {quirks: sim.Quirks{UnknownPower: nil, UnknownPowerFor: moment}},
	})
}

func TestVendorsWithoutABootOverride(t *testing.T) {
	cray := sim.Quirks{NoOverride: true}
	runVendorCases(t, map[string]vendorCase{
		"the node does not say so":      {quirks: cray, failure: "set the node's management_interface to noop"},
		"the boot device is left alone": {quirks: cray, noop: true},
	})
}

func TestEveryRepeatOfAWritePassesTheFence(t *testing.T) {
	errInService := errors.New("in service")
	busy := sim.Refusal{Status: http.StatusBadRequest, MessageID: "IDRAC.2.8.SYS518"}
	for name, c := range map[string]vendorCase{
		"another If-Match": {quirks: sim.Quirks{ETag: sim.RefusesETag}},
		"another body":     {quirks: sim.Quirks{Mode: sim.NeedsMode}},
		"another resource": {quirks: sim.Quirks{Settings: sim.SettingsRefuseBoot, Mode: sim.LacksMode}},
		"busy":             {quirks: sim.Quirks{Busy: busy, BusyFor: time.Hour}},
		"conflict":         {quirks: sim.Quirks{ConflictFor: time.Hour}, noop: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newVendorRig(t, c)
			// The node goes into service once the BMC has had the power-off, and the first try of the next write.
			read := func(context.Context) error {
				if len(r.server.Writes()) >= 2 {
					return errInService
				}
				return nil
			}
			err := fence.Guard(t.Context(), read, func(ctx context.Context) error {
				if err := r.registry.PrepareBoot(ctx, r.current(t)); err != nil {
					return err
				}
				return r.registry.Boot(ctx, r.current(t))
			})
			if !errors.Is(err, errInService) || len(r.server.Writes()) != 2 {
				t.Errorf("got %v, after the writes %v", err, r.server.Writes())
			}
			equal(t, "power", r.server.Power(), node.PowerOff)
			equal(t, "open sessions", r.fleet.OpenSessions(), 0)
		})
	}
}

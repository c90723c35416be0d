package builtin_test

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/bmc"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

const (
	isoFile = "muster-abcdefghijklmnopqrstuvwxyz.iso"
	isoURL  = "http://192.0.2.1:5050/boot/media/" + isoFile
	oldISO  = "http://192.0.2.9/installer.iso"
)

var cd = []string{"CD", "DVD"}

// mediaCase is a vendor's BMC, and what comes of booting its machine from an ISO.
type mediaCase struct {
	vendorCase
	slot   string   // that takes the ISO; "" means CD
	writes []string // of the boot, between the power-off and the power-on; nil if they do not matter
}

func withMedia(quirks sim.MediaQuirks) vendorCase {
	return vendorCase{quirks: sim.Quirks{Media: quirks}}
}

func (c vendorCase) of(vendor string) vendorCase {
	c.quirks.Vendor = vendor
	return c
}

func (c vendorCase) holding(slot, image string) vendorCase {
	c.before = func(_ *testing.T, r *vendorRig) { r.server.AttachDisc(slot, image) }
	return c
}

func (c vendorCase) failing(text string) vendorCase {
	c.failure = text
	return c
}

func newMediaRig(t *testing.T, c vendorCase) *vendorRig {
	r := newVendorRig(t, c)
	r.server.SetNeverReport(true) // so that the ISO's address is never contacted
	if c.before != nil {
		c.before(t, r)
	}
	return r
}

func (r *vendorRig) bootISO(t *testing.T) (slot string, err error) {
	if slot, err = r.registry.PrepareMediaBoot(t.Context(), r.current(t), isoURL); err != nil {
		return "", err
	}
	return slot, r.registry.Boot(t.Context(), r.current(t))
}

func (r *vendorRig) ejectISO(t *testing.T) (held bool, err error) {
	return r.registry.EjectMedia(t.Context(), r.current(t), []string{isoFile})
}

func (c mediaCase) run(t *testing.T) {
	r := newMediaRig(t, c.vendorCase)
	slot, err := r.bootISO(t)
	if c.failure != "" {
		if err == nil || !strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), isoFile) {
			t.Errorf("got %v, want a failure with %q and without the ISO's name", err, c.failure)
		}
		equal(t, "power-ons, with the workload's", len(r.server.PowerOnTimes()), 1)
	} else {
		must(t, err)
		equal(t, "slot", slot, cmp.Or(c.slot, "CD"))
		equal(t, "booted", r.server.BootedDiscs(), []string{isoURL})
	}
	if c.writes != nil {
		var writes []string
		for _, write := range r.server.Writes() {
			writes = append(writes, write.What)
		}
		equal(t, "writes", writes, slices.Concat([]string{"ForceOff"}, c.writes, []string{"On"}))
	}
	equal(t, "network boots", r.server.Boots(), 0)

	_, err = r.ejectISO(t)
	must(t, err)
	if slices.Contains(slices.Collect(maps.Values(r.server.Discs())), isoURL) {
		t.Errorf("the BMC still holds %v", r.server.Discs())
	}
	equal(t, "open sessions", r.fleet.OpenSessions(), 0)
}

func TestVirtualMediaOfEachVendor(t *testing.T) {
	t.Parallel()
	lenovo := []sim.Slot{{ID: "RDOC1", Types: cd, Kind: sim.NotBootable}, {ID: "EXT1", Types: cd}, {ID: "Remote1", Types: cd}}
	cisco := []sim.Slot{{ID: "0", Types: []string{"DVD"}, Kind: sim.Reserved}, {ID: "3", Types: []string{"DVD"}}}
	wantsCd := withMedia(sim.MediaQuirks{OffersUsbCd: true})
	toldCd := wantsCd
	toldCd.info = jsondoc.Object{"redfish_virtual_media_target": "cd"}
	wantsCd.before = func(_ *testing.T, r *vendorRig) {
		r.server.EditHardware(func(h *sim.Hardware) { h.SystemVendor.ProductName = "ARS-111GL-NHR" })
	}
	legacy := vendorCase{before: func(_ *testing.T, r *vendorRig) { r.server.SetBootMode("Legacy") }}
	toldUEFI := legacy
	toldUEFI.bootMode = "uefi"
	shared := withMedia(sim.MediaQuirks{Shared: true}).failing("shares its virtual drives")
	shared.servers = 2
	shared.info = jsondoc.Object{"redfish_system_id": "sim-001"}
	unshown := withMedia(sim.MediaQuirks{IgnoresInsert: true}).failing("does not show it as inserted")
	unshown.before = func(_ *testing.T, r *vendorRig) { r.registry.BMC.PowerTimeout = 200 * time.Millisecond }
	keepsNetwork := vendorCase{quirks: sim.Quirks{OnlyOnce: true, Vendor: "Dell", Media: sim.MediaQuirks{BootsAs: sim.FirstBootDevice}}}
	keepsNetwork.before = func(t *testing.T, r *vendorRig) {
		must(t, r.registry.SetBootDevice(t.Context(), r.current(t), bmc.PXE, true))
	}

	for name, c := range map[string]mediaCase{
		"the standard":          {writes: []string{"insert CD", "boot Cd"}},
		"another disc is in":    {vendorCase: vendorCase{}.holding("CD", oldISO), writes: []string{"eject CD", "insert CD", "boot Cd"}},
		"the same disc is in":   {vendorCase: vendorCase{}.holding("CD", isoURL), writes: []string{"eject CD", "insert CD", "boot Cd"}},
		"tasks":                 {vendorCase: vendorCase{quirks: sim.Quirks{TaskTime: 50 * time.Millisecond}}},
		"a kept boot device":    {vendorCase: keepsNetwork},
		"Lenovo XCC":            {vendorCase: withMedia(sim.MediaQuirks{ByPatch: true, Slots: lenovo}).holding("EXT1", oldISO), slot: "EXT1"},
		"Supermicro X11, X12":   {vendorCase: withMedia(sim.MediaQuirks{Refuses: []string{"Inserted", "WriteProtected"}})},
		"Supermicro's UsbCd":    {vendorCase: withMedia(sim.MediaQuirks{OffersUsbCd: true, BootsAs: "UsbCd"}).of("Supermicro")},
		"the ARS-111GL-NHR":     {vendorCase: wantsCd},
		"a node that names Cd":  {vendorCase: toldCd},
		"Supermicro X10":        {vendorCase: withMedia(sim.MediaQuirks{None: true}).failing("no standard virtual CD drive; boot the node from the network")},
		"Nokia":                 {vendorCase: withMedia(sim.MediaQuirks{Needs: []string{"TransferProtocolType", "TransferMethod"}})},
		"NVIDIA DGX":            {vendorCase: withMedia(sim.MediaQuirks{Needs: []string{"UserName", "Password"}})},
		"Inserted is demanded":  {vendorCase: withMedia(sim.MediaQuirks{Needs: []string{"Inserted", "WriteProtected"}})},
		"an unknown demand":     {vendorCase: withMedia(sim.MediaQuirks{Needs: []string{"Certificate"}}).failing("requires the parameter Certificate")},
		"iDRAC after an eject":  {vendorCase: withMedia(sim.MediaQuirks{StaleFor: time.Second}).holding("CD", isoURL)},
		"iDRAC9 5":              {vendorCase: withMedia(sim.MediaQuirks{Firmware: "5.10", BootsAs: sim.FirstBootDevice}).of("Dell"), writes: []string{"insert CD", "first boot device VCD-DVD"}},
		"iDRAC9 7":              {vendorCase: withMedia(sim.MediaQuirks{Firmware: "7.00"}).of("Dell"), writes: []string{"insert CD", "boot Cd"}},
		"Cisco UCS":             {vendorCase: withMedia(sim.MediaQuirks{Slots: cisco}), slot: "3"},
		"every slot refuses":    {vendorCase: withMedia(sim.MediaQuirks{Slots: cisco[:1]}).failing("The slot is for the console")},
		"an eject gets a 500":   {vendorCase: withMedia(sim.MediaQuirks{EjectComplains: true}).holding("CD", oldISO)},
		"a disc that is stuck":  {vendorCase: withMedia(sim.MediaQuirks{RefusesEject: true}).holding("CD", oldISO).failing("refused to eject the disc in slot CD")},
		"no route to the ISO":   {vendorCase: withMedia(sim.MediaQuirks{CannotConnect: true}).failing("can reach boot.media_url")},
		"an insert never shows": {vendorCase: unshown},
		"legacy mode":           {vendorCase: legacy.failing("only with UEFI")},
		"legacy, told UEFI":     {vendorCase: toldUEFI},
		"blades share a drive":  {vendorCase: shared},
		"iDRAC10": {slot: "1", vendorCase: withMedia(sim.MediaQuirks{
			OnSystem: true, Firmware: "1.20", BootsAs: sim.FirstBootDevice,
			Slots: []sim.Slot{{ID: "2", Types: cd, Kind: sim.NotBootable}, {ID: "1", Types: cd}},
		}).of("Dell")},
		"OpenBMC": {slot: "Slot_2", writes: []string{"insert Slot_2", "boot Cd"}, vendorCase: withMedia(sim.MediaQuirks{
			Slots: []sim.Slot{{ID: "Slot_0", Types: cd, Kind: sim.ConsoleOnly}, {ID: "Slot_2", Types: cd}},
		})},
		"iLO": {slot: "2", vendorCase: withMedia(sim.MediaQuirks{
			EjectNeedsBody: true, Slots: []sim.Slot{{ID: "1", Types: []string{"Floppy", "USBStick"}, Kind: sim.NotBootable}, {ID: "2", Types: cd}},
		})},
		"Gigabyte": {slot: "CD1", writes: []string{"insert CD1", "boot Cd"}, vendorCase: withMedia(sim.MediaQuirks{
			EmptyImage: "None", Slots: []sim.Slot{{ID: "CD1"}},
		})},
		"a slot without types comes last": {vendorCase: withMedia(sim.MediaQuirks{
			Slots: []sim.Slot{{ID: "HD1", Kind: sim.NotBootable}, {ID: "CD", Types: cd}},
		})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

func TestSomebodyElsesDiscIsNotEjected(t *testing.T) {
	r := newMediaRig(t, vendorCase{})
	_, err := r.bootISO(t)
	must(t, err)
	r.server.AttachDisc("CD", oldISO)
	held, err := r.ejectISO(t)
	must(t, err)
	equal(t, "held", held, false)
	equal(t, "discs", r.server.Discs(), map[string]string{"CD": oldISO})
}

func TestAnAbortWaitsForAnInsertThatIsUnderWay(t *testing.T) {
	t.Parallel()
	r := newMediaRig(t, vendorCase{quirks: sim.Quirks{TaskTime: 300 * time.Millisecond}})
	ctx, abort := context.WithCancel(t.Context())
	go func() {
		defer abort()
		for ctx.Err() == nil && r.countWrites("insert") == 0 {
			time.Sleep(time.Millisecond)
		}
	}()
	_, _ = r.registry.PrepareMediaBoot(ctx, r.current(t), isoURL) // It fails unless the abort came late.
	held, err := r.ejectISO(t)
	must(t, err)
	equal(t, "held", held, true)
	equal(t, "discs", len(r.server.Discs()), 0)
}

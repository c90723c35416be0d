//go:build linux

package hardware

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/hardware/inventory"
)

// These tests run on synctest's clock, so their times are exact and take none.

func frameOf(chassisMAC string) []inventory.TLV {
	return []inventory.TLV{{Type: 1, Value: "04" + chassisMAC}, {Type: 2, Value: "054574312f37"}}
}

func TestWaitingForLinksAndSwitches(t *testing.T) {
	const never = time.Hour
	type link struct {
		up, frame time.Duration // when its carrier and its switch's frame come
		driver    string
		deaf      bool
	}
	s := time.Second
	for name, c := range map[string]struct {
		second link // The first NIC has a link, and hears its switch after a second.
		ends   time.Duration
		hears  bool
	}{
		"ends when every link has been heard":        {link{frame: 3 * s}, 3 * s, true},
		"outlasts a switch's period":                 {link{frame: 31 * s}, 31 * s, true},
		"gives up on a silent switch":                {link{frame: never}, 35 * s, false},
		"gives up on a NIC without a cable":          {link{up: never, frame: never}, 10 * s, false},
		"gives a slow link a whole period":           {link{up: 9 * s, frame: 40 * s}, 40 * s, true},
		"does not wait for the link to the BMC":      {link{frame: never, driver: "cdc_ether"}, s, false},
		"does not wait for InfiniBand":               {link{frame: never, driver: "ib_ipoib"}, s, false},
		"does not wait for a NIC that cannot listen": {link{deaf: true}, s, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				fromSwitch := frameOf("525400000301")
				watch := linkWatch{
					options: Options{LLDPTimeout: 35 * s, LinkWait: 10 * s},
					nics: func() []inventory.Interface {
						return []inventory.Interface{
							{Name: "eth0", MACAddress: "52:54:00:00:00:01", HasCarrier: true},
							{Name: "eth1", MACAddress: "52:54:00:00:00:02", HasCarrier: time.Since(started) >= c.second.up, Driver: c.second.driver},
						}
					},
					listen: func(ctx context.Context, nic string, receive func([]inventory.TLV)) error {
						l := map[string]link{"eth0": {frame: s}, "eth1": c.second}[nic]
						if l.deaf {
							return errors.New("not permitted")
						}
						own := frameOf("525400000002") // from the NIC's firmware
						receive(own)
						select {
						case <-time.After(l.frame):
							receive(fromSwitch)
							receive(own)
						case <-ctx.Done():
						}
						<-ctx.Done()
						return nil
					},
				}
				got := watch.run(t.Context())
				same(t, c.ends, time.Since(started))
				same(t, fromSwitch, got["eth0"])
				same(t, c.hears, len(got["eth1"]) > 0 && got["eth1"][0] == fromSwitch[0])
			})
		})
	}
}

func TestWaitingForDisks(t *testing.T) {
	const s = time.Second
	const controller = "sys/bus/pci/devices/0000:18:00.0"
	sas := func(more files) files { return more.add(controller, "class=0x010700") }
	for name, c := range map[string]struct {
		now, after12s files
		ends          time.Duration
		fails         bool
		driver        string
	}{
		"a machine without disks": {now: files{}.add(controller, "class=0x010400"), driver: "ahci"},
		"a late drive": {
			now:      files{"sys/class/nvme/nvme0/state": "connecting"},
			after12s: files{"sys/class/nvme/nvme0/state": "live", "sys/block/nvme0n1/size": "8"},
			ends:     14 * s,
		},
		"a drive that never starts":              {now: files{"sys/class/nvme/nvme0/state": "resetting"}, ends: 30 * s, fails: true},
		"an empty controller beside other disks": {now: sas(files{"sys/block/sda/size": "8"}), ends: 10 * s},
		"an empty controller and no other disk":  {now: sas(files{}), ends: 30 * s},
		"a controller with a disk":               {now: files{}.add(controller, "class=0x010802", "nvme/nvme0/nvme0c0n1/size=8"), driver: "nvme"},
	} {
		t.Run(name, func(t *testing.T) {
			root := plant(t, map[string]string{controller + "/driver": "sys/bus/pci/drivers/" + cmp.Or(c.driver, "mpt3sas")}, c.now)
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				change := time.AfterFunc(12*s-time.Millisecond, func() {
					for name, content := range c.after12s {
						path := string(root.at(name))
						if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
							t.Error(err)
						}
					}
				})
				defer change.Stop()
				err := root.awaitDisks(t.Context(), 30*s)
				if (err != nil) != c.fails || time.Since(started) != c.ends {
					t.Errorf("got %v after %v", err, time.Since(started))
				}
			})
		})
	}
}

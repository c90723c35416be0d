package amount_test

import (
	"strings"
	"testing"

	"muster/internal/hardware/acceptance/amount"
)

func TestAmountsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		scale   amount.Scale
		texts   string
		in, out int64
	}{
		{amount.DiskSize, "960GB|960 g|0.96 TB|894 GiB|900-1000 GB|900GB – 1TB|900 GB to 1 TB|up to 1 TB", 960197124096, 1024e9},
		{amount.DiskSize, "1.92 TB|1,92TB|1.920 TB|1.9T|1.7 TiB|1920\u00a0GB", 1920383410176, 2e12},
		{amount.DiskSize, "500 GB", 500107862016, 512110190592},
		{amount.DiskSize, "1TB+|>= 1 TB|at least 1TB", 8e12, 960e9},
		{amount.MemorySize, "2TB|2048 GB|2 TiB|2097152 MiB", 2 << 20, 2<<20 - 8<<10},
		{amount.MemorySpeed, "2667|2666 MT/s|2666MHz", 2666, 2400},
		{amount.LinkSpeed, "25G|25 GbE|25 Gb/s|25000 Mbps|25G+", 25000, 10000},
		{amount.LinkSpeed, "2.5G", 2500, 2000},
		{amount.Count, "2|2x|2-4|2..4|2+|2 or more", 2, 1},
		{amount.Count, "any", 0, -1},
	} {
		for text := range strings.SplitSeq(c.texts, "|") {
			if r, err := c.scale.Parse(text); err != nil || !r.Has(c.in) || r.Has(c.out) {
				t.Errorf("%q is %+v, %v; it should have %d and not %d", text, r, err, c.in, c.out)
			}
		}
	}
}

func TestAnUnclearAmountIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"960": "needs a unit", "960 GX": "needs a unit", "1,920 GB": "thousands", "1.920 GB": "thousands",
		"2TB-1TB": "smaller end", "big": "not an amount", "-1 TB": "not an amount", "99999999999 TB": "not an amount",
	} {
		if _, err := amount.DiskSize.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if r, err := amount.Count.Parse("1.5"); err == nil {
		t.Errorf("half a part is %+v", r)
	}
}

package inventory_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
)

// repeated joins n items, each with its number for every %[1]d or %[1]x.
func repeated(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(item, i)
	}
	return strings.Join(items, ",")
}

// Each of these reports is small, but would cost gigabytes if some step multiplied two of its lengths.
func TestMadeUpReportsCostLittle(t *testing.T) {
	for name, body := range map[string]string{
		"long key": `{"lldp_raw": {"` + strings.Repeat("k", 1<<18) + `": [` + repeated(4000, `[1, "%d"]`) + `]}}`,
		"one name": `{"inventory": {"interfaces": [` + repeated(2000, `{"name": "e", "mac_address": "525400@@%04x"}`) + `]},
			"lldp_raw": {"e": [` + repeated(2000, `[127, "0080c203%04x00"]`) + `]}}`,
		"all cards replaced": `{"inventory": {"interfaces": [` + repeated(4000, `{"name": "e%[1]d", "mac_address": "525400@@%04[1]x"}`) + `]},
			"pci_devices": [` + repeated(4000, `{"vendor_id": "A@@", "product_id": "%d", "bus": "1"}`) + `]}`,
	} {
		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		inventory.Diff(parse(t, strings.ReplaceAll(body, "@@", "01")), parse(t, strings.ReplaceAll(body, "@@", "02")))
		runtime.ReadMemStats(&end)
		if allocated := (end.TotalAlloc - start.TotalAlloc) >> 20; allocated > 200 {
			t.Errorf("%s: %d MiB allocated", name, allocated)
		}
	}
}

func TestS23ExtremeNumbersAreSkippedWithAWarning(t *testing.T) {
	for _, number := range []string{"1e9999999", "-1e9999999", "1e-9999999", "0." + strings.Repeat("1", 5000)} {
		r := parse(t, `{"load": [1e308, `+number+`], "inventory": {"disks": [{"wear": `+number+`}]}}`)
		equal(t, jsondoc.Object{"disks": []any{jsondoc.Object{"wear": nil}}}, r.Document)
		equal(t, jsondoc.Object{"load": []any{json.Number("1e308"), nil}}, r.Extras)
		equal(t, []string{
			"inventory.disks[0].wear was skipped: it is " + jsondoc.ExtremeNumber,
			"load[1] was skipped: it is " + jsondoc.ExtremeNumber,
		}, r.Warnings)
	}
}

func TestS24ObjectsCountForMoreThanOtherValues(t *testing.T) {
	r := parse(t, `{"objects": [`+repeated(100_000, `{"a": %d}`)+`], "numbers": [`+repeated(100_000, `%d`)+`]}`)
	equal(t, []string{"objects was skipped: the report holds too many values"}, r.Warnings)
}

package inventory

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// Model returns the product name without the SKU note that lshw adds to it.
func (v SystemVendor) Model() string {
	name, _, _ := strings.Cut(v.ProductName, " (")
	return Known(name)
}

// BIOSVersion returns the firmware's version from whichever collector has it, or "".
func (r *Report) BIOSVersion() string {
	fromDMI, _ := jsondoc.Pointer{"dmi", "bios", "Version"}.Get(r.Extras)
	if version := cmp.Or(Known(r.Inventory.SystemVendor.Firmware.Version), knownText(fromDMI)); version != "" {
		return version
	}
	rows, _ := r.Extras["data"].([]any)
	for _, item := range rows {
		row, _ := item.([]any)
		if len(row) == 4 && row[0] == "firmware" && row[1] == "bios" && row[2] == "version" {
			return knownText(row[3])
		}
	}
	return ""
}

// Capacity writes a disk's size as its maker does, such as 480 GB or 1.92 TB.
func Capacity(bytes int64) string {
	size := float64(bytes)
	switch {
	case bytes == 0:
		return ""
	case size >= 1e12:
		return rounded(size/1e12, 2) + " TB"
	case size >= 1e10:
		return rounded(size/1e9, 0) + " GB"
	default:
		return rounded(size/1e9, 2) + " GB"
	}
}

// InGiB writes an amount of memory in GiB, without the unit.
func InGiB(mebibytes int64) string { return rounded(float64(mebibytes)/1024, 2) }

func rounded(value float64, decimals int) string {
	scale := math.Pow10(decimals)
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

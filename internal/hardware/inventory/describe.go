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

// BMCFirmware returns the version that the BMC runs, as the ramdisk or the BMC itself gave it, or "".
func (r *Report) BMCFirmware() string {
	fromBMC, _ := jsondoc.Pointer{"bmc", "firmware_version"}.Get(r.Extras)
	return cmp.Or(Known(r.Inventory.BMCFirmware), knownText(fromBMC))
}

// SecureBoot returns "on", "off", or "" if the report does not tell.
func (r *Report) SecureBoot() string {
	state, _ := jsondoc.Pointer{"bmc", "secure_boot"}.Get(r.Extras)
	if reported := r.Inventory.Boot.SecureBoot; reported != nil {
		state = *reported
	}
	switch state {
	case true:
		return "on"
	case false:
		return "off"
	}
	return ""
}

// Describe returns the TPM's version, "absent", or "" if that is not known.
func (t TPM) Describe() string {
	if t.Present != nil && !*t.Present {
		return "absent"
	}
	return Known(t.Version)
}

// Describe names the transceiver, or returns "" if there is none or it is not known.
func (o Optics) Describe() string {
	return joinNonEmpty(" ", o.Form, Known(o.Vendor), Known(o.PartNumber), Known(o.Serial))
}

// LinkSpeed returns the speed that the link runs at, such as 25 Gb/s, or "". It trusts only a report
// that tells the duplex too, since ironic-python-agent gives the most that the NIC could do.
func (i Interface) LinkSpeed() string {
	switch {
	case i.Duplex == "" || i.SpeedMbps == 0:
		return ""
	case i.SpeedMbps >= 1000:
		return rounded(float64(i.SpeedMbps)/1000, 1) + " Gb/s"
	}
	return strconv.Itoa(i.SpeedMbps) + " Mb/s"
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

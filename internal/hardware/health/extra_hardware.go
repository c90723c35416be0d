package health

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/platform/jsondoc"
)

// smartValues are what ironic-python-agent's extra-hardware collector copied from smartctl for one drive, by key.
type smartValues map[string]string

// extraHardwareDisks reads the records [disk, NAME, SMART/KEY, VALUE], or the tree that a hook has made of them.
func extraHardwareDisks(extras jsondoc.Object) (disks []Disk) {
	byName := map[string]smartValues{}
	add := func(name, key string, value any) {
		key, isSMART := strings.CutPrefix(key, "SMART/")
		if !isSMART {
			return
		}
		if byName[name] == nil {
			byName[name] = smartValues{}
		}
		byName[name][key] = strings.TrimSpace(fmt.Sprint(value))
	}
	records, _ := extras["data"].([]any)
	for _, item := range records {
		if record, _ := item.([]any); len(record) == 4 && record[0] == "disk" {
			add(fmt.Sprint(record[1]), fmt.Sprint(record[2]), record[3])
		}
	}
	tree, _ := extras["extra"].(jsondoc.Object)
	drives, _ := tree["disk"].(jsondoc.Object)
	for name, item := range drives {
		values, _ := item.(jsondoc.Object)
		for key, value := range values {
			add(name, key, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values := byName[name]
		disk := Disk{Name: "/dev/" + name, Serial: values["serial_number"], NVMe: values.nvme(), ATA: values.ata(), SCSI: values.scsi()}
		if disk.NVMe != nil || disk.ATA != nil || disk.SCSI != nil {
			disks = append(disks, disk)
		}
	}
	return disks
}

// leadingNumber finds the count in such texts as 0x04, 15,156 and "36 (Min/Max 34/38)".
var leadingNumber = regexp.MustCompile(`^(?:0x([0-9a-fA-F]+)|([0-9][0-9,]*))`)

// number is nil if the key is absent or is no number.
func (v smartValues) number(key string) *int64 {
	match := leadingNumber.FindStringSubmatch(v[key])
	if match == nil {
		return nil
	}
	digits, base := strings.ReplaceAll(match[2], ",", ""), 10
	if match[1] != "" {
		digits, base = match[1], 16
	}
	n, err := strconv.ParseInt(digits, base, 64)
	if err != nil {
		return nil
	}
	return &n
}

func (v smartValues) nvme() *NVMeHealth {
	if v.number("critical_warning") == nil {
		return nil
	}
	return &NVMeHealth{
		CriticalWarning:    v.number("critical_warning"),
		MediaErrors:        v.number("media_data_integrity_errors"),
		PowerOnHours:       v.number("power_on_hours"),
		TemperatureCelsius: v.number("temperature"),
	}
}

// attributeKey matches such keys as Reallocated_Sector_Ct(5)/raw.
var attributeKey = regexp.MustCompile(`^(.*\((\d{1,3})\))/raw$`)

func (v smartValues) ata() *ATAHealth {
	var attributes []ATAAttribute
	for key := range v {
		match := attributeKey.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		id, _ := strconv.Atoi(match[2]) // The pattern allows only three digits.
		attributes = append(attributes, ATAAttribute{ID: id, Value: v.number(match[1] + "/value"), Threshold: v.number(match[1] + "/thresh"), Raw: v.number(key)})
	}
	if attributes == nil {
		return nil
	}
	slices.SortFunc(attributes, func(a, b ATAAttribute) int { return a.ID - b.ID })
	return &ATAHealth{Attributes: attributes}
}

// scsi needs the error counts, since a RAID volume may say OK whatever its drives do.
func (v smartValues) scsi() *SCSIHealth {
	scsi := SCSIHealth{Status: v["health"], PowerOnHours: v.number("power_on_hours")}
	for _, operation := range []string{"read", "write", "verify"} {
		count := v.number(operation + "_total_uncorrected_errors")
		switch {
		case count == nil:
		case scsi.UncorrectedErrors == nil:
			scsi.UncorrectedErrors = count
		default:
			*scsi.UncorrectedErrors += *count
		}
	}
	predictsFailure := scsi.Status != "" && scsi.Status != "OK"
	if scsi.UncorrectedErrors == nil && !predictsFailure {
		return nil
	}
	return &scsi
}

package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/roothint"
)

// rootDevice picks the root disk by the node's hints, and sets local_gb from its size.
var rootDevice = hook{name: "root-device", step: chooseRootDisk}

var errNoMatch = errors.New("no disk matches the root device hints")

func chooseRootDisk(s *state) error {
	disk := s.report.RootDisk
	if hints := rootHints(s); hints != nil {
		i, err := findByHints(s, hints)
		if s.fromBMC && errors.Is(err, errNoMatch) {
			s.warnings.Addf("local_gb was left as it is: what the BMC tells of the disks does not settle the root device hints")
			return nil
		}
		if err != nil {
			return err
		}
		disk = s.inventory.Disks[i]
		s.pluginData["root_disk"] = entriesOf(s, "disks")[i]
	}
	if disk.Size == 0 && disk.Name != "" {
		// The ramdisk named its root disk without a size, which the inventory may have.
		i := slices.IndexFunc(s.inventory.Disks, func(d inventory.Disk) bool { return d.Name == disk.Name })
		if i >= 0 {
			disk.Size = s.inventory.Disks[i].Size
		}
	}
	switch {
	case disk.Size == 0 && s.fromBMC:
		s.warnings.Addf("local_gb was left as it is: the BMC does not tell the root disk and its size")
		return nil
	case disk.Size == 0 && disk.Name != "":
		s.warnings.Addf("local_gb was left as it is: the report has no size for the root disk %s", printable(disk.Name))
		return nil
	case disk.Size == 0 && len(s.inventory.Disks) > 0:
		s.warnings.Addf("local_gb is 0: the ramdisk chose no root disk; set properties.root_device to choose one")
	}
	usableGiB := disk.Size/inventory.GiB - int64(s.settings.DiskPartitioningSpacing)
	size := jsondoc.Int(max(usableGiB, 0))
	s.pluginData["local_gb"] = size
	s.setProperty("local_gb", size)
	return nil
}

// rootHints returns properties.root_device, or nil if it is empty.
func rootHints(s *state) any {
	hints := s.node.Properties["root_device"]
	object, isObject := hints.(jsondoc.Object)
	if hints == "" || (isObject && len(object) == 0) {
		return nil
	}
	return hints
}

// findByHints returns the index of the first disk that meets the hints and is not to be skipped.
func findByHints(s *state, written any) (int, error) {
	hints, err := roothint.Parse(written)
	if err != nil {
		return 0, fmt.Errorf("the node's properties.root_device is not valid: %w", err)
	}
	skips, err := skipHints(s.node.Properties["skip_block_devices"])
	if err != nil {
		return 0, fmt.Errorf("the node's properties.skip_block_devices is not valid: %w", err)
	}
	seen := []string{}
	entries := entriesOf(s, "disks")
	for i, disk := range s.inventory.Disks {
		if s.fromBMC && !canJudge(s, entries[i].(jsondoc.Object), slices.Concat(append(skips, hints)...)) {
			continue
		}
		summary := fmt.Sprintf("%s (%.2f GiB, serial %q)", disk.Name, float64(disk.Size)/inventory.GiB, disk.Serial)
		if slices.ContainsFunc(skips, func(skip roothint.Hints) bool { return skip.Match(disk) }) {
			summary = disk.Name + " (in skip_block_devices)"
		} else if hints.Match(disk) {
			return i, nil
		}
		seen = append(seen, summary)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // hints are full of < and >
	if err := encoder.Encode(written); err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("%w %s; the machine has %s", errNoMatch,
		printable(text.String()), cmp.Or(inventory.Excerpt(strings.Join(seen, ", "), 1000), "no disks"))
}

// canJudge reports whether a BMC tells all that the hints ask about a disk.
func canJudge(s *state, disk jsondoc.Object, hints roothint.Hints) bool {
	if !s.report.Complete(inventory.ListDisks) {
		return false // The disk that is missing may be the first to match.
	}
	for _, hint := range hints {
		// A BMC's name for a disk is not the kernel's.
		if disk[hint.Key] == nil || hint.Key == "name" {
			return false
		}
	}
	return true
}

// skipHints parses properties.skip_block_devices.
func skipHints(written any) ([]roothint.Hints, error) {
	list, ok := written.([]any)
	if !ok && written != nil {
		return nil, errors.New("it must be a list of hint objects")
	}
	var skips []roothint.Hints
	for _, item := range list {
		// volume_name protects a software RAID from cleaning, and says nothing about a disk.
		object, isObject := item.(jsondoc.Object)
		if isObject && (len(object) == 0 || object["volume_name"] != nil) {
			continue
		}
		hints, err := roothint.Parse(item)
		if err != nil {
			return nil, err
		}
		skips = append(skips, hints)
	}
	return skips, nil
}

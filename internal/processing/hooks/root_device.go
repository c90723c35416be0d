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
	if !s.report.Complete(inventory.ListDisks) {
		s.warnings.Addf("local_gb was left as it is: some disks could not be read, and one of those may be the root disk")
		return nil
	}
	disk := reportedRootDisk(s)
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
	} else if !disk.IsReal() {
		disk = replaceVirtualRootDisk(s, disk)
	}
	switch {
	case disk.Size == 0 && s.fromBMC:
		s.warnings.Addf("local_gb was left as it is: the BMC does not tell the root disk and its size")
		return nil
	case disk.Size == 0 && disk.Name != "":
		s.warnings.Addf("local_gb was left as it is: the report has no size for the root disk %s", printable(disk.Name))
		return nil
	case disk.Size == 0 && len(s.inventory.Volumes()) > 0:
		s.warnings.Addf("local_gb is 0: the ramdisk chose no root disk; set properties.root_device to choose one")
	}
	usableGiB := disk.Size/inventory.GiB - int64(s.settings.DiskPartitioningSpacing)
	size := jsondoc.Int(max(usableGiB, 0))
	s.pluginData["local_gb"] = size
	s.setProperty("local_gb", size)
	return nil
}

// reportedRootDisk returns the ramdisk's choice. If that is only a name, the inventory may have the rest.
func reportedRootDisk(s *state) inventory.Disk {
	disk := s.report.RootDisk
	i := slices.IndexFunc(s.inventory.Disks, func(d inventory.Disk) bool { return d.Name == disk.Name })
	if disk.Name == "" || i < 0 {
		return disk
	}
	listed := s.inventory.Disks[i]
	listed.Size = cmp.Or(disk.Size, listed.Size)
	return listed
}

// replaceVirtualRootDisk chooses again among the real disks. It returns the zero Disk if none is large enough.
func replaceVirtualRootDisk(s *state, virtual inventory.Disk) inventory.Disk {
	s.warnings.Addf("the ramdisk chose %s as the root disk, but that is a virtual drive; set properties.root_device before deploying",
		printable(virtual.Name))
	i := inventory.DefaultRootDisk(s.inventory.Disks)
	if i < 0 {
		s.pluginData["root_disk"] = nil
		return inventory.Disk{}
	}
	s.pluginData["root_disk"] = entriesOf(s, "disks")[i]
	return s.inventory.Disks[i]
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
		if s.fromBMC && !canJudge(entries[i].(jsondoc.Object), slices.Concat(append(skips, hints)...)) {
			continue
		}
		summary := fmt.Sprintf("%s (%.2f GiB, serial %q)", disk.Name, float64(disk.Size)/inventory.GiB, disk.Serial)
		switch {
		case !disk.IsReal():
			summary = disk.Name + " (a virtual drive)"
		case slices.ContainsFunc(skips, func(skip roothint.Hints) bool { return skip.Match(disk) }):
			summary = disk.Name + " (in skip_block_devices)"
		case hints.Match(disk):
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
func canJudge(disk jsondoc.Object, hints roothint.Hints) bool {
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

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

func chooseRootDisk(r *run) error {
	disk := r.report.RootDisk
	if hints := rootHints(r); hints != nil {
		i, err := findByHints(r, hints)
		if err != nil {
			return err
		}
		disk, r.data["root_disk"] = r.inventory.Disks[i], entriesOf(r, "disks")[i]
	}
	if i := slices.IndexFunc(r.inventory.Disks, func(d inventory.Disk) bool { return d.Name == disk.Name }); disk.Size == 0 && disk.Name != "" && i >= 0 {
		disk.Size = r.inventory.Disks[i].Size
	}
	switch {
	case disk.Size == 0 && disk.Name != "":
		r.warnings.Addf("local_gb was left as it is: the report has no size for the root disk %s", plain(disk.Name))
		return nil
	case disk.Size == 0 && len(r.inventory.Disks) > 0:
		r.warnings.Addf("local_gb is 0: the ramdisk chose no root disk; set properties.root_device to choose one")
	}
	size := jsondoc.Int(max(disk.Size/inventory.GiB-int64(r.settings.DiskPartitioningSpacing), 0))
	r.data["local_gb"] = size
	r.setProperty("local_gb", size)
	return nil
}

// rootHints returns properties.root_device, or nil if it is empty.
func rootHints(r *run) any {
	hints := r.node.Properties["root_device"]
	if object, ok := hints.(jsondoc.Object); ok && len(object) == 0 || hints == "" {
		return nil
	}
	return hints
}

// findByHints returns the index of the first disk that meets the hints and is not to be skipped.
func findByHints(r *run, written any) (int, error) {
	hints, err := roothint.Parse(written)
	if err != nil {
		return 0, fmt.Errorf("the node's properties.root_device is not valid: %w", err)
	}
	skips, err := skipHints(r.node.Properties["skip_block_devices"])
	if err != nil {
		return 0, fmt.Errorf("the node's properties.skip_block_devices is not valid: %w", err)
	}
	seen := []string{}
	for i, disk := range r.inventory.Disks {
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
	return 0, fmt.Errorf("no disk matches the root device hints %s; the machine has %s",
		plain(text.String()), cmp.Or(inventory.Excerpt(strings.Join(seen, ", "), 1000), "no disks"))
}

func skipHints(written any) ([]roothint.Hints, error) {
	list, ok := written.([]any)
	if !ok && written != nil {
		return nil, errors.New("it must be a list of hint objects")
	}
	var skips []roothint.Hints
	for _, item := range list {
		// volume_name protects a software RAID from cleaning, and says nothing about a disk.
		if object, ok := item.(jsondoc.Object); ok && (len(object) == 0 || object["volume_name"] != nil) {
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

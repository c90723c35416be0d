//go:build linux

package hardware

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/inventory"
)

// numa returns nil if the kernel knows no nodes.
func (t tree) numa(nics []inventory.Interface) *inventory.NUMATopology {
	nodes := t.matching("sys/devices/system/node/node[0-9]*")
	if len(nodes) == 0 {
		return nil
	}
	topology := &inventory.NUMATopology{CPUs: []inventory.NUMACore{}, NICs: []inventory.NUMANIC{}} // never null in JSON
	for _, node := range nodes {
		number := inventory.NUMANode(numberIn(node, "node"))
		// The first line is like "Node 0 MemTotal: 65536 kB".
		_, total, _ := strings.Cut(node.text("meminfo"), "MemTotal:")
		total, _, _ = strings.Cut(total, "kB")
		sizeKB, _ := strconv.ParseInt(strings.TrimSpace(total), 10, 64)
		topology.RAM = append(topology.RAM, inventory.NUMAMemory{Node: number, SizeKB: sizeKB})
		topology.CPUs = append(topology.CPUs, coresOf(node, number)...)
	}
	for _, nic := range nics {
		if number := t.at("sys/bus/pci/devices").at(nic.PCIAddress).count("numa_node"); number != nil {
			topology.NICs = append(topology.NICs, inventory.NUMANIC{Name: nic.Name, Node: inventory.NUMANode(*number)})
		}
	}
	return topology
}

func coresOf(node tree, number inventory.NUMANode) []inventory.NUMACore {
	// A core's ID is unique only in its socket, and a node may span several. So its threads identify it.
	byThreads := map[string]inventory.NUMACore{}
	for _, thread := range node.matching("cpu[0-9]*") {
		id := thread.count("topology/core_id")
		if id == nil {
			continue // It is offline.
		}
		siblings := thread.text("topology/thread_siblings_list")
		threads := append(byThreads[siblings].Threads, numberIn(thread, "cpu"))
		slices.Sort(threads)
		byThreads[siblings] = inventory.NUMACore{Node: number, Core: int(*id), Threads: threads}
	}
	return slices.SortedFunc(maps.Values(byThreads), func(a, b inventory.NUMACore) int { return a.Threads[0] - b.Threads[0] })
}

// numberIn reads the number in a name such as node1.
func numberIn(dir tree, prefix string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(dir.name(), prefix))
	return n
}

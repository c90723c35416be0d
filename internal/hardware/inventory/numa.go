package inventory

import (
	"maps"
	"slices"
)

// NUMATopology is what ironic-python-agent's numa-topology collector sends.
type NUMATopology struct {
	RAM  []NUMAMemory `json:"ram"`
	CPUs []NUMACore   `json:"cpus"`
	NICs []NUMANIC    `json:"nics"`
}

// NUMANode is a node's number, or -1 for a device on no node in particular.
type NUMANode int64

// NUMAMemory is the memory of one node that the kernel can use.
type NUMAMemory struct {
	Node   NUMANode `json:"numa_node"`
	SizeKB int64    `json:"size_kb"`
}

// NUMACore is one physical core.
type NUMACore struct {
	Node    NUMANode `json:"numa_node"`
	Core    int      `json:"cpu"`
	Threads []int    `json:"thread_siblings"`
}

// NUMANIC says which node a NIC is near.
type NUMANIC struct {
	Node NUMANode `json:"numa_node"`
	Name string   `json:"name"`
}

// NUMASummary is all that belongs to one node.
type NUMASummary struct {
	Node     NUMANode
	Threads  int
	MemoryMB int64
	NICs     []string
}

// Nodes returns the nodes that have processors or memory, in order.
func (t NUMATopology) Nodes() []NUMASummary {
	byNumber := map[NUMANode]NUMASummary{}
	for _, memory := range t.RAM {
		byNumber[memory.Node] = NUMASummary{Node: memory.Node, MemoryMB: memory.SizeKB >> 10}
	}
	for _, core := range t.CPUs {
		node := byNumber[core.Node]
		node.Node = core.Node
		node.Threads += len(core.Threads)
		byNumber[core.Node] = node
	}
	for _, nic := range t.NICs {
		if node, isKnown := byNumber[nic.Node]; isKnown {
			node.NICs = append(node.NICs, nic.Name)
			byNumber[nic.Node] = node
		}
	}
	var nodes []NUMASummary
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		if node := byNumber[number]; node.Threads > 0 || node.MemoryMB > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

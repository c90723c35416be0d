package tree

import (
	"net/netip"
	"net/url"
	"slices"
)

// manager is a BMC, or a smaller controller beside it.
type manager struct {
	resource
	ManagerType, Model, FirmwareVersion text
	EthernetInterfaces                  group
	Links                               struct {
		ManagerForServers group
		Oem               struct {
			Dell struct{ DellSwitchConnectionCollection group }
		}
	}
}

// maxManagersOfOneServer is how many managers are all read, for their health. Of more, only the system's own are.
const maxManagersOfOneServer = 4

// readManager returns the system's own BMC, or the zero manager if that is not told.
func (w *walk) readManager(system computerSystem, root serviceRoot) manager {
	about := leadingTo(listManager)
	linked := system.Links.ManagedBy.items
	links := w.fewLinks(root.Managers, maxManagersOfOneServer, about)
	var own manager
	for _, m := range presentMembers[manager](w, groupOf(slices.Concat(linked, links)...), about) {
		servers := m.Links.ManagerForServers.items
		isLinked := len(linked) > 0 && w.pathOf(linked[0]) == m.path
		linksBack := slices.ContainsFunc(servers, func(l link) bool { return w.pathOf(l) == system.path })
		if isLinked || len(linked) == 0 && own.path == "" && (linksBack || len(links) == 1) {
			own = m
		}
		w.checkHealth("manager", m.resource, m.id())
	}
	return own
}

// readBMCMAC returns the MAC of the BMC's port on the management network.
func (w *walk) readBMCMAC(m manager) string {
	var candidates []ethernetInterface
	for _, e := range presentMembers[ethernetInterface](w, m.EthernetInterfaces, leadingTo(listManager)) {
		isUSB := e.isInternal() || (e.ID+e.Name).contains("usb", "virtual")
		if e.mac() != "" && !isUSB && !e.InterfaceEnabled.is(false) {
			candidates = append(candidates, e)
		}
	}
	reachedAt, _ := netip.ParseAddr((&url.URL{Host: w.request.Host}).Hostname())
	if i := slices.IndexFunc(candidates, func(e ethernetInterface) bool { return slices.Contains(e.ips(), reachedAt) }); i >= 0 {
		return candidates[i].mac()
	}
	// The unread interface may be the right one, and another would look like a new BMC.
	if len(candidates) == 0 || !w.isComplete(listManager) {
		return ""
	}
	inUse := slices.IndexFunc(candidates, func(e ethernetInterface) bool { return slices.ContainsFunc(e.ips(), netip.Addr.IsGlobalUnicast) })
	return candidates[max(inUse, 0)].mac()
}

func (e ethernetInterface) ips() []netip.Addr {
	var ips []netip.Addr
	for _, entry := range slices.Concat(e.IPv4Addresses.items, e.IPv6Addresses.items) {
		if ip, err := netip.ParseAddr(string(entry.Address)); err == nil {
			ips = append(ips, ip)
		}
	}
	return ips
}

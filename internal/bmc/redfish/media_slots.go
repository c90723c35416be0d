package redfish

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

const (
	// maxSlots is above Lenovo's ten.
	maxSlots    = 16
	maxManagers = 4
)

// slot is what we read of a VirtualMedia resource: one virtual drive.
type slot struct {
	MediaTypes   []string
	Image        string
	ImageName    string
	Inserted     bool
	ConnectedVia string
	Actions      struct {
		Insert struct{ Target string } `json:"#VirtualMedia.InsertMedia"`
		Eject  struct{ Target string } `json:"#VirtualMedia.EjectMedia"`
	}

	path string
	etag string
}

func (s *slot) id() string { return path.Base(s.path) }

// takesCD is also true of a slot that does not say what it takes.
func (s *slot) takesCD() bool {
	return len(s.MediaTypes) == 0 || slices.Contains(s.MediaTypes, "CD") || slices.Contains(s.MediaTypes, "DVD")
}

// hasNoActions is true of Lenovo's slots, which are written by PATCH.
func (s *slot) hasNoActions() bool {
	return s.Actions.Insert.Target == "" && s.Actions.Eject.Target == ""
}

// takesURL is false of the slots for a console, which can only eject, and of Lenovo's for uploads.
func (s *slot) takesURL() bool {
	return (s.Actions.Insert.Target != "" || s.hasNoActions()) && !strings.HasPrefix(s.id(), "RDOC")
}

// holds reports whether the slot has the ISO with this file name. One that a BMC
// does not name may be it, unless somebody attached it from a console.
func (s *slot) holds(file string) bool {
	if !s.Inserted {
		return false
	}
	shown := strings.ReplaceAll(s.Image+s.ImageName, "None", "") // Gigabyte's word for no image
	return strings.Contains(shown, file) || shown == "" && s.ConnectedVia != "Applet"
}

// manager is what we read of a Manager: the BMC itself.
type manager struct {
	FirmwareVersion string
	VirtualMedia    link
	Links           struct {
		ManagerForServers []link
		Oem               struct {
			Dell struct{ DellAttributes []link }
		}
	}

	path string
}

func (s *session) readManager(ctx context.Context, at link) (manager, error) {
	m := manager{path: strings.TrimRight(at.Path, "/")}
	_, err := s.client.get(ctx, at.Path, &m)
	return m, s.client.explain("read the system's manager", err)
}

// cdSlots returns the system's CD drives, or else its manager's. Those that say what they take come first.
func (s *session) cdSlots(ctx context.Context) ([]*slot, error) {
	host, err := s.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	slots, err := s.slotsIn(ctx, host.VirtualMedia)
	if err != nil {
		return nil, err
	}
	for _, at := range host.Links.ManagedBy[:min(len(host.Links.ManagedBy), maxManagers)] {
		if len(slots) > 0 {
			break
		}
		if slots, err = s.slotsOfManager(ctx, at); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(slots, func(a, b *slot) int { return cmp.Compare(min(len(b.MediaTypes), 1), min(len(a.MediaTypes), 1)) })
	return slots, nil
}

// slotsOfManager refuses drives that several hosts share, as they may hold the disc of one that is in service.
func (s *session) slotsOfManager(ctx context.Context, at link) ([]*slot, error) {
	m, err := s.readManager(ctx, at)
	if err != nil {
		return nil, err
	}
	slots, err := s.slotsIn(ctx, m.VirtualMedia)
	if err != nil {
		return nil, err
	}
	servers := m.Links.ManagerForServers
	if len(slots) == 0 || len(servers) < 2 {
		return slots, nil
	}
	var paths []string
	for _, server := range servers[:min(len(servers), maxSystemsCompared)] {
		paths = append(paths, server.Path)
	}
	hosts, err := s.hostsAmong(ctx, paths)
	if err != nil {
		return nil, err
	}
	if len(hosts) > 1 {
		return nil, s.noVirtualMedia("shares its virtual drives among several hosts")
	}
	return slots, nil
}

func (s *session) slotsIn(ctx context.Context, collection link) (slots []*slot, err error) {
	if collection.Path == "" {
		return nil, nil
	}
	paths, err := s.members(ctx, collection.Path)
	if statusOf(err) == http.StatusNotFound {
		return nil, nil // Supermicro's X10 links to something of its own.
	}
	if err != nil {
		return nil, s.client.explain("list the virtual media", err)
	}
	for _, at := range paths[:min(len(paths), maxSlots)] {
		drive, err := s.readSlot(ctx, at)
		if err != nil {
			return nil, err
		}
		if drive.takesCD() {
			slots = append(slots, drive)
		}
	}
	return slots, nil
}

func (s *session) readSlot(ctx context.Context, at string) (*slot, error) {
	drive := &slot{path: strings.TrimRight(at, "/")}
	etag, err := s.client.get(ctx, at, drive)
	drive.etag = etag
	return drive, s.client.explain("read a virtual drive", err)
}

// slotsForURL picks the drives to try, in order. It fails if there is none.
func (s *session) slotsForURL(ctx context.Context, all []*slot) ([]*slot, error) {
	host, err := s.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(slices.Clone(all), func(drive *slot) bool { return !drive.takesURL() })
	if len(usable) == 0 {
		return nil, s.noVirtualMedia("has no standard virtual CD drive")
	}
	// iDRAC10 takes an image in its second slot too, but does not boot from it.
	if first := slices.IndexFunc(usable, func(drive *slot) bool { return drive.id() == "1" }); first >= 0 && host.isDell() {
		return usable[first : first+1], nil
	}
	return usable, nil
}

func (s *session) noVirtualMedia(what string) error {
	return protocol.NoVirtualMedia.Mark(fault.Invalid.Errorf(
		"the BMC at %s %s; boot the node from the network, with: muster node set NODE --boot pxe", s.root.Host, what))
}

package redfish

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

const (
	// maxSystemsCompared is how many systems are read to find the host among them.
	maxSystemsCompared = 8
	// maxPages is how many pages of a collection are read.
	maxPages = 8
)

// system is what we read of a ComputerSystem, or of its settings object.
type system struct {
	Type         string `json:"@odata.type"`
	SystemType   string
	Manufacturer string
	Model        string
	Oem          map[string]struct{}
	PowerState   string
	Boot         bootOverride
	SecureBoot   link
	VirtualMedia link
	Links        struct{ ManagedBy []link }
	Settings     struct{ SettingsObject link } `json:"@Redfish.Settings"`
	Actions      struct {
		Reset resetAction `json:"#ComputerSystem.Reset"`
	}

	path string
	etag string
}

// readResource reads a system or a settings object.
func (s *session) readResource(ctx context.Context, path string) (*system, error) {
	resource := &system{path: path}
	etag, err := s.client.get(ctx, path, resource)
	if err != nil {
		return nil, err
	}
	resource.etag = etag
	return resource, nil
}

// readSystem reads the node's system.
func (s *session) readSystem(ctx context.Context) (*system, error) {
	system, err := s.readResource(ctx, s.systemPath)
	isSomethingElse := err == nil && system.Type != "" && !strings.Contains(system.Type+".", "ComputerSystem.")
	if isSomethingElse || statusOf(err) == http.StatusNotFound {
		return nil, s.noSuchSystem()
	}
	if err != nil {
		return nil, s.client.explain("read the system", err)
	}
	s.lastSystem = system
	return system, nil
}

// knownSystem is readSystem for what does not change, such as links. It saves a slow BMC a request.
func (s *session) knownSystem(ctx context.Context) (*system, error) {
	if s.lastSystem != nil {
		return s.lastSystem, nil
	}
	return s.readSystem(ctx)
}

func (s *session) noSuchSystem() error {
	return protocol.Settings.Mark(fault.Invalid.Errorf(
		"the BMC at %s has no system %s; check driver_info.redfish_system_id", s.root.Host, s.client.quote(s.systemPath)))
}

// chooseSystem returns the path of the BMC's only system, or else of its only host.
func (s *session) chooseSystem(ctx context.Context) (string, error) {
	paths, err := s.members(ctx, cmp.Or(s.service.Systems.Path, systemsPath))
	switch {
	case err != nil:
		return "", s.client.explain("list the systems", err)
	case len(paths) == 0:
		return "", protocol.Settings.Mark(fault.Invalid.Errorf(
			"the BMC at %s lists no systems; check that driver_info.redfish_address is that of the server's own BMC", s.root.Host))
	case len(paths) == 1:
		return paths[0], nil
	}
	askForID := fmt.Errorf("the BMC at %s manages %d systems; name one in driver_info.redfish_system_id, such as %s",
		s.root.Host, len(paths), s.client.quote(paths[0]))
	if len(paths) > maxSystemsCompared {
		return "", protocol.SeveralSystems.Mark(fault.Invalid.Wrap(askForID))
	}
	hosts, err := s.hostsAmong(ctx, paths)
	switch {
	case err != nil: // The system that cannot be read may be the host, and a guess could boot another machine.
		return "", fmt.Errorf("%w: %w", askForID, err)
	case len(hosts) != 1:
		return "", protocol.SeveralSystems.Mark(fault.Invalid.Wrap(askForID))
	}
	return hosts[0].path, nil
}

// hostsAmong leaves out GPU boards, which have no boot override, and the virtual machines of a physical host.
func (s *session) hostsAmong(ctx context.Context, paths []string) ([]*system, error) {
	var hosts []*system
	hasPhysicalHost := false
	for _, path := range paths {
		system, err := s.readResource(ctx, path)
		if err != nil {
			return nil, s.client.explain("read "+s.client.quote(path), err)
		}
		if system.Boot.Target.present {
			hosts = append(hosts, system)
			hasPhysicalHost = hasPhysicalHost || system.SystemType == "Physical"
		}
	}
	return slices.DeleteFunc(hosts, func(host *system) bool { return hasPhysicalHost && host.SystemType == "Virtual" }), nil
}

// members returns the distinct paths in a collection.
func (s *session) members(ctx context.Context, path string) ([]string, error) {
	var paths []string
	seen := map[string]bool{"": true}
	for range maxPages {
		var page struct {
			Members []link
			Next    string `json:"Members@odata.nextLink"`
		}
		if _, err := s.client.get(ctx, path, &page); err != nil {
			return nil, err
		}
		before := len(paths)
		for _, member := range page.Members {
			if key := strings.TrimRight(member.Path, "/"); !seen[key] {
				seen[key] = true
				paths = append(paths, member.Path)
			}
		}
		if page.Next == "" || len(paths) == before {
			break
		}
		path = page.Next
	}
	return paths, nil
}

package redfish

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
)

// dellBootOnce makes an iDRAC boot its virtual drive at the next start.
const dellBootOnce = `{"Attributes":{"ServerBoot.1.BootOnce":"Enabled","ServerBoot.1.FirstBootDevice":"VCD-DVD"}}`

// BootFromMedia implements protocol.MediaSession.
func (s *session) BootFromMedia(ctx context.Context) error {
	resources, err := s.readBootResources(ctx)
	if err != nil {
		return err
	}
	if err := s.checkUEFI(resources); err != nil {
		return err
	}
	attributes, err := s.dellAttributes(ctx, resources.system)
	if err != nil {
		return err
	}
	if attributes != "" {
		_, err := s.write(ctx, request{method: http.MethodPatch, link: attributes, body: []byte(dellBootOnce)}, "", nil)
		return s.client.explain("set the virtual CD drive as the first boot device", err)
	}
	return s.setOverride(ctx, resources, bootChange{device: protocol.CDROM, target: s.mediaTargetOf(resources)})
}

// checkUEFI refuses a machine in legacy mode. Only the node's capability may change a machine's mode.
func (s *session) checkUEFI(resources bootResources) error {
	if s.modeFor(resources) != bootModes["bios"] {
		return nil
	}
	return protocol.NoVirtualMedia.Mark(fault.Invalid.Errorf(
		"the system at %s boots in legacy mode, and the ISO only with UEFI; give the node the capability boot_mode:uefi, or boot it from the network", s.root.Host))
}

// mediaTargetOf returns the BMC's name for its virtual drive as a boot device, or "" for the usual one of a CD.
func (s *session) mediaTargetOf(resources bootResources) string {
	if s.mediaTarget != autoTarget {
		return s.mediaTarget
	}
	// Supermicro allows Cd too, but that is a physical drive. This one model of theirs is the other way round.
	offersUSB := slices.Contains(resources.inOrder()[0].Boot.AllowedTargets, usbCD)
	if offersUSB && !strings.Contains(resources.system.Model, "ARS-111GL-NHR") {
		return usbCD
	}
	return ""
}

// dellAttributes returns the path of an iDRAC's attributes if the standard override would not boot its
// virtual drive, which it does only with the versions 6 and 7 of iDRAC9. For any other BMC it returns "".
func (s *session) dellAttributes(ctx context.Context, host *system) (string, error) {
	if !host.isDell() || len(host.Links.ManagedBy) == 0 || s.mediaTarget != autoTarget {
		return "", nil
	}
	idrac, err := s.readManager(ctx, host.Links.ManagedBy[0])
	if err != nil {
		return "", err
	}
	if major, _, _ := strings.Cut(idrac.FirmwareVersion, "."); major == "6" || major == "7" {
		return "", nil
	}
	for _, attributes := range idrac.Links.Oem.Dell.DellAttributes {
		if path.Base(attributes.Path) == path.Base(idrac.path) {
			return attributes.Path, nil
		}
	}
	return idrac.path + "/Attributes", nil
}

func (host *system) isDell() bool {
	_, hasOem := host.Oem["Dell"]
	return hasOem || strings.HasPrefix(host.Manufacturer, "Dell")
}

// checkMedia says what would keep the machine from booting an ISO.
func (s *session) checkMedia(ctx context.Context, resources bootResources) error {
	all, err := s.cdSlots(ctx)
	if err != nil {
		return err
	}
	if _, err := s.slotsForURL(ctx, all); err != nil {
		return err
	}
	return s.checkUEFI(resources)
}

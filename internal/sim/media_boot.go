package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
)

// attributesPart follows a manager's path.
const attributesPart = "/Attributes"

// Machine is one that really boots, such as QEMU.
type Machine interface {
	BootFromCD(image string)
	PowerOff()
}

// SetMachine has the BMC start m for a boot from its virtual drive, in place of a simulated ramdisk.
func (s *Server) SetMachine(m Machine) { s.locked(func() { s.machine = m }) }

// BootedDiscs lists the image of each boot from the virtual drive.
func (s *Server) BootedDiscs() (images []string) {
	s.locked(func() { images = append(images, s.bootedDiscs...) })
	return images
}

// patchAttributes is a write.
func (s *Server) patchAttributes(r *http.Request) (effect func(), refusal Refusal) {
	var body struct{ Attributes map[string]string }
	err := json.NewDecoder(r.Body).Decode(&body)
	device := body.Attributes["ServerBoot.1.FirstBootDevice"]
	s.logWrite("first boot device " + device)
	if err != nil || s.quirks.Media.BootsAs != FirstBootDevice || body.Attributes["ServerBoot.1.BootOnce"] != "Enabled" {
		return nil, badRequest("Base.1.8.PropertyUnknown", "There is no such attribute.")
	}
	return func() { s.firstBootDevice = device }, Refusal{}
}

// discToBoot returns the image that the machine is set to boot, or "". The caller holds s.mu.
func (s *Server) discToBoot() string {
	q := s.quirks.Media
	isOverride := s.override.Target == cmp.Or(q.BootsAs, "Cd") && s.override.Enabled != "Disabled"
	if !isOverride && s.firstBootDevice != FirstBootDevice || s.bootMode != "UEFI" {
		return ""
	}
	for _, slot := range q.slots() {
		if image := s.discs[slot.ID].image; image != "" && slot.Kind != NotBootable {
			return image
		}
	}
	return ""
}

var callbackParam = regexp.MustCompile(`ipa-inspection-callback-url=([^\s',]+)`)

// runDisc is one boot from the virtual drive. A disc that cannot be read leaves the machine hanging.
func (s *Server) runDisc(ctx context.Context, image string) {
	config, err := readGRUBConfig(ctx, s.fleet.client, image)
	match := callbackParam.FindSubmatch(config)
	if err != nil || match == nil {
		return
	}
	s.runRamdisk(ctx, string(match[1]))
}

// readGRUBConfig finds the file as GRUB would, through the disc's directories, and reads by ranges as a BMC does.
func readGRUBConfig(ctx context.Context, client *http.Client, image string) ([]byte, error) {
	const sectorSize = 2048
	remote := remoteImage{ctx: ctx, client: client, url: image}
	disc, err := iso9660.Read(file.New(remote, true), 0, 0, sectorSize)
	if err != nil {
		return nil, err
	}
	return disc.ReadFile("boot/grub/grub.cfg")
}

// remoteImage is a file that can be read only by ReadAt.
type remoteImage struct {
	ctx    context.Context
	client *http.Client
	url    string
}

func (remoteImage) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (remoteImage) Read([]byte) (int, error)   { return 0, errors.ErrUnsupported }
func (remoteImage) Close() error               { return nil }

func (i remoteImage) ReadAt(p []byte, at int64) (int, error) {
	req, err := http.NewRequestWithContext(i.ctx, http.MethodGet, i.url, nil)
	if err != nil {
		return 0, err
	}
	req.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", at, at+int64(len(p))-1))
	resp, err := i.client.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent {
		return 0, fmt.Errorf("a range of the image was answered with %s", resp.Status)
	}
	return io.ReadFull(resp.Body, p)
}

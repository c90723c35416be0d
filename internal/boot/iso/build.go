// Package iso makes the disc image that a machine boots with UEFI, and lays one machine's
// GRUB configuration over it while it is read. So one stored image serves all machines.
package iso

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/fat16"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
)

// Where GRUB finds the files on the disc.
const (
	KernelPath  = "/kernel"
	RamdiskPath = "/ramdisk"
)

const (
	sectorSize = 2048
	// efiImageSize must stay under 32 MiB, as the boot catalogue's size field has 16 bits.
	efiImageSize = 16 << 20
	efiImagePath = "/efi.img"

	// configSize is the fixed size of grub.cfg, which is padded with newlines.
	configSize = 4 * sectorSize
	// storedConfig is what a machine sees that boots the stored file itself.
	storedConfig = "echo 'This image has no callback URL. Muster adds one when it serves the image.'\nsleep 600\n"

	// trailerMagic starts a sector after the file system's last. The offset of grub.cfg follows it.
	trailerMagic = "muster grub.cfg at "
)

// Contents are the files on a disc.
type Contents struct {
	EFIArch string // as in the names of UEFI programs: x64 or aa64
	Shim    []byte
	GRUB    []byte // built for discs
	Kernel  []byte
	Ramdisk []byte
}

// Build returns an ISO 9660 image with one El Torito entry, for UEFI.
func Build(contents Contents) ([]byte, error) {
	work, err := os.MkdirTemp("", "muster-iso")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)

	efiImage, err := buildEFIImage(filepath.Join(work, "efi.img"), contents)
	if err != nil {
		return nil, fmt.Errorf("make the EFI image: %w", err)
	}
	config := padded(storedConfig)
	image, err := buildDisc(work, map[string][]byte{
		efiImagePath:          efiImage,
		KernelPath:            contents.Kernel,
		RamdiskPath:           contents.Ramdisk,
		"/boot/grub/grub.cfg": config,
		"/_disk/info":         []byte("Muster\n"),
	})
	if err != nil {
		return nil, fmt.Errorf("make the ISO: %w", err)
	}
	// Debian's GRUB finds its disc by /.disk/info. The library would give that directory an empty
	// ISO 9660 name, which is not valid. So only its Rock Ridge name gets the dot.
	const rockRidgeName = "NM\x0a\x01\x00"
	image = bytes.Replace(image, []byte(rockRidgeName+"_disk"), []byte(rockRidgeName+".disk"), 1)
	if bytes.Count(image, config) != 1 {
		return nil, errors.New("make the ISO: grub.cfg is not in one piece")
	}
	trailer := binary.BigEndian.AppendUint64([]byte(trailerMagic), uint64(bytes.Index(image, config)))
	return append(wholeSectors(image), wholeSectors(trailer)...), nil
}

func padded(config string) []byte {
	return []byte(config + strings.Repeat("\n", configSize-len(config)))
}

func wholeSectors(data []byte) []byte {
	missing := (sectorSize - len(data)%sectorSize) % sectorSize
	return append(data, make([]byte, missing)...)
}

// buildEFIImage makes the FAT file system that the firmware starts shim from. Shim starts the GRUB beside it.
func buildEFIImage(path string, contents Contents) ([]byte, error) {
	storage, err := file.CreateFromPath(path, efiImageSize)
	if err != nil {
		return nil, err
	}
	defer storage.Close()
	fat, err := fat16.Create(storage, efiImageSize, 0, 512, "MUSTER", true)
	if err != nil {
		return nil, err
	}
	if err := fat.Mkdir("/EFI/BOOT"); err != nil {
		return nil, err
	}
	for name, program := range map[string][]byte{
		"BOOT" + strings.ToUpper(contents.EFIArch) + ".EFI": contents.Shim,
		"grub" + contents.EFIArch + ".efi":                  contents.GRUB,
	} {
		out, err := fat.OpenFile("/EFI/BOOT/"+name, os.O_CREATE|os.O_RDWR)
		if err != nil {
			return nil, err
		}
		_, err = out.Write(program)
		if err := errors.Join(err, out.Close()); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(path)
}

func buildDisc(work string, files map[string][]byte) ([]byte, error) {
	tree := filepath.Join(work, "tree")
	for name, content := range files {
		path := filepath.Join(tree, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return nil, err
		}
	}
	out, err := os.Create(filepath.Join(work, "disc.iso"))
	if err != nil {
		return nil, err
	}
	defer out.Close()
	disc, err := iso9660.Create(file.New(out, false), 0, 0, sectorSize, tree)
	if err != nil {
		return nil, err
	}
	entry := &iso9660.ElToritoEntry{Platform: iso9660.EFI, Emulation: iso9660.NoEmulation, BootFile: efiImagePath}
	err = disc.Finalize(iso9660.FinalizeOptions{
		RockRidge:        true,
		VolumeIdentifier: "MUSTER",
		ElTorito:         &iso9660.ElTorito{Entries: []*iso9660.ElToritoEntry{entry}},
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(out.Name())
}

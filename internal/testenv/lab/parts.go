//go:build linux

package lab

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
)

// Parts is how a virtual machine differs from the plain one.
type Parts struct {
	CPUs       int // if more than one
	HalfDuplex bool
	NVMe       []NVMe // besides the plain machine's disk
}

// NVMe is a drive of one model and size, on an image of random bytes that the machine could write to.
type NVMe struct {
	Serial          string
	BytesPerSecond  int // to which reads are throttled; 0 is no limit
	CriticalWarning int // the bits of the SMART log
	BadSector       int // of 512 bytes; 0 is none
}

const imageBytes = 16 << 20

// badSectorRule has QEMU's blkdebug driver fail every read of a sector with EIO.
const badSectorRule = `[inject-error]
event = "read_aio"
errno = "5"
sector = "%d"
`

// addParts writes the files that the parts need, and returns their options for QEMU.
func (s *Server) addParts(parts Parts) string {
	options := []string{fmt.Sprintf("-smp %d", max(parts.CPUs, 1))}
	s.images = map[string][sha256.Size]byte{}
	for _, drive := range parts.NVMe {
		content := make([]byte, imageBytes)
		rand.Read(content)
		file := s.dir + "/" + drive.Serial + ".img"
		must(s.t, os.WriteFile(file, content, 0o644))
		s.images[file] = sha256.Sum256(content)
		if drive.BadSector != 0 {
			s.write(drive.Serial+".conf", fmt.Sprintf(badSectorRule, drive.BadSector))
			file = "blkdebug:" + drive.Serial + ".conf:" + file
		}
		options = append(options,
			fmt.Sprintf("-drive if=none,format=raw,id=%s,file=%s,throttling.bps-read=%d", drive.Serial, file, drive.BytesPerSecond),
			fmt.Sprintf("-device nvme,drive=%[1]s,serial=%[1]s,smart_critical_warning=%d", drive.Serial, drive.CriticalWarning))
	}
	return strings.Join(options, " ")
}

// ChangedImages lists the NVMe images that are not byte for byte as they began.
func (s *Server) ChangedImages() (changed []string) {
	for file, digest := range s.images {
		content, err := os.ReadFile(file)
		must(s.t, err)
		if sha256.Sum256(content) != digest {
			changed = append(changed, file)
		}
	}
	return changed
}

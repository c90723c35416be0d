package iso

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"muster/internal/platform/fault"
)

// Image is a stored image with one machine's grub.cfg in place of its own. It holds only that file in memory.
type Image struct {
	*io.SectionReader
	file *os.File
	etag string
}

// Open opens an image that Build made.
func Open(path, grubConfig string) (*Image, error) {
	if len(grubConfig) > configSize {
		return nil, fault.Invalid.Errorf("the kernel parameters are too long: grub.cfg takes %d bytes, and the ISO has room for %d", len(grubConfig), configSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	offset, found := configOffset(file, stat.Size())
	if !found {
		file.Close()
		return nil, fault.Invalid.Errorf("%s is cut short, or is not Muster's; muster ramdisk build makes it", path)
	}
	version := sha256.Sum256(fmt.Append(nil, stat.ModTime().UnixNano(), stat.Size(), grubConfig))
	return &Image{
		SectionReader: io.NewSectionReader(overlay{base: file, offset: offset, content: padded(grubConfig)}, 0, stat.Size()),
		file:          file,
		etag:          fmt.Sprintf(`"%x"`, version[:12]),
	}, nil
}

func configOffset(image io.ReaderAt, size int64) (offset int64, found bool) {
	trailer := make([]byte, sectorSize)
	if _, err := image.ReadAt(trailer, size-sectorSize); err != nil {
		return 0, false
	}
	number, found := bytes.CutPrefix(trailer, []byte(trailerMagic))
	offset = int64(binary.BigEndian.Uint64(number))
	return offset, found && offset > 0 && offset < size-configSize
}

// Close closes the stored file.
func (i *Image) Close() error { return i.file.Close() }

// ServeHTTP answers GET and HEAD, with ranges. UEFI HTTP boot goes by the content type.
func (i *Image) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/vnd.efi-iso")
	w.Header().Set("ETag", i.etag)
	http.ServeContent(w, r, "", time.Time{}, i)
}

// overlay reads as base does, except that content stands at offset.
type overlay struct {
	base    io.ReaderAt
	offset  int64
	content []byte
}

func (o overlay) ReadAt(p []byte, at int64) (int, error) {
	n, err := o.base.ReadAt(p, at)
	start := max(at, o.offset)
	end := min(at+int64(n), o.offset+int64(len(o.content)))
	if start < end {
		copy(p[start-at:end-at], o.content[start-o.offset:])
	}
	return n, err
}

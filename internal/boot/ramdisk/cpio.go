package ramdisk

import (
	"bufio"
	"fmt"
	"path"
)

// File types, as in stat's mode.
const (
	charDevice  = 0o020000
	directory   = 0o040000
	regularFile = 0o100000
	symlink     = 0o120000
)

// cpio writes the "newc" archive that the kernel unpacks. Every entry belongs to root and
// has no date, so the same input gives the same bytes. A write error is returned by finish.
type cpio struct {
	out    *bufio.Writer
	inodes int
	dirs   map[string]bool
}

func (c *cpio) file(name string, permissions int, content []byte) {
	c.entry(name, regularFile|permissions, content, 0, 0)
}

func (c *cpio) link(name, target string) { c.entry(name, symlink|0o777, []byte(target), 0, 0) }

func (c *cpio) dir(name string) {
	if name != "." && !c.dirs[name] {
		c.dirs[name] = true
		c.entry(name, directory|0o755, nil, 0, 0)
	}
}

func (c *cpio) finish() error {
	c.entry("TRAILER!!!", 0, nil, 0, 0)
	return c.out.Flush()
}

// entry writes one file, after its parent directories. major and minor are the numbers of a device file.
func (c *cpio) entry(name string, mode int, content []byte, major, minor int) {
	c.dir(path.Dir(name))
	c.inodes++
	fields := []int{
		c.inodes,
		mode,
		0, // owner
		0, // group
		1, // number of links
		0, // modification time
		len(content),
		0, // major number of the device that holds the file
		0, // its minor number
		major,
		minor,
		len(name) + 1, // with the zero byte that ends it
		0,             // checksum
	}
	header := []byte("070701")
	for _, field := range fields {
		header = fmt.Appendf(header, "%08x", field)
	}
	header = append(header, name+"\x00"...)
	c.writePadded(header)
	c.writePadded(content)
}

// writePadded writes data, and then zeros up to a multiple of four bytes.
func (c *cpio) writePadded(data []byte) {
	padding := (4 - len(data)%4) % 4
	_, _ = c.out.Write(data)
	_, _ = c.out.Write(make([]byte, padding))
}

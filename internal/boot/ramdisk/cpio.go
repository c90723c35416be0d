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

// cpio writes the "newc" archive that the kernel unpacks. All belongs to root and has
// no date, so the same input gives the same bytes. An error shows when out is flushed.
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

func (c *cpio) entry(name string, mode int, content []byte, major, minor int) {
	c.dir(path.Dir(name))
	c.inodes++
	const owner, group, links, modified, onDevice, checksum = 0, 0, 1, 0, 0, 0
	header := []byte("070701")
	for _, field := range []int{c.inodes, mode, owner, group, links, modified, len(content), onDevice, onDevice, major, minor, len(name) + 1, checksum} {
		header = fmt.Appendf(header, "%08x", field)
	}
	for _, part := range [][]byte{append(header, name+"\x00"...), content} {
		_, _ = c.out.Write(part)
		_, _ = c.out.Write(make([]byte, -len(part)&3)) // to a multiple of four
	}
}

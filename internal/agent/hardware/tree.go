//go:build linux

package hardware

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// tree is a directory to read the kernel's files from: the root that holds proc and sys,
// or one below it. Tests use a root of their own.
type tree string

func (t tree) at(name string) tree { return tree(filepath.Join(string(t), name)) }

func (t tree) name() string { return filepath.Base(string(t)) }

func (t tree) has(name string) bool {
	_, err := os.Stat(string(t.at(name)))
	return err == nil
}

// bytes reads a file. Which files exist depends on the driver, so one that cannot be read counts as empty.
func (t tree) bytes(name string) []byte {
	data, _ := os.ReadFile(string(t.at(name)))
	return data
}

func (t tree) text(name string) string { return trim(t.bytes(name)) }

func trim(data []byte) string { return strings.Trim(string(data), " \t\n\x00") }

func (t tree) number(name string) int64 {
	n, _ := strconv.ParseInt(t.text(name), 10, 64)
	return n
}

// count reads a counter. It returns nil, and not 0, if there is none.
func (t tree) count(name string) *int64 {
	n, err := strconv.ParseInt(t.text(name), 10, 64)
	if err != nil {
		return nil
	}
	return &n
}

// matching returns the files and directories that match a pattern.
func (t tree) matching(pattern string) []tree {
	paths, _ := filepath.Glob(string(t.at(pattern))) // It fails only for a malformed pattern.
	found := make([]tree, len(paths))
	for i, path := range paths {
		found[i] = tree(path)
	}
	return found
}

func (t tree) children(name string) []tree {
	entries, _ := os.ReadDir(string(t.at(name)))
	children := make([]tree, len(entries))
	for i, entry := range entries {
		children[i] = t.at(name).at(entry.Name())
	}
	return children
}

// follow resolves a link. It returns "" if there is none.
func (t tree) follow(name string) tree {
	target, _ := filepath.EvalSymlinks(string(t.at(name)))
	return tree(target)
}

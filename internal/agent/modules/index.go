// Package modules describes the kernel modules in a ramdisk. The builder writes the
// index, and the agent reads it to load the drivers that a machine's devices ask for.
package modules

import (
	"path"
	"slices"
	"strings"
)

// Where the modules and their index lie in the ramdisk.
const (
	Dir       = "lib/modules"
	IndexFile = Dir + "/index.json"
)

// Module is one kernel module.
type Module struct {
	Depends []string `json:"depends,omitempty"`
	Aliases []string `json:"aliases,omitempty"` // patterns for the devices that it drives
	Always  bool     `json:"always,omitempty"`  // loaded even if no device asks for it
}

// Index holds the modules by name.
type Index map[string]Module

// Name spells a module's name as the kernel does; files and people also use dashes.
func Name(text string) string { return strings.ReplaceAll(text, "-", "_") }

// File is where a module lies in the ramdisk.
func File(name string) string { return Dir + "/" + name + ".ko" }

// Resolve returns the modules that match a request. That is a module's name, or a modalias:
// the text by which the kernel describes a device, and which modules' aliases are patterns for.
func (index Index) Resolve(request string) (names []string) {
	// In path.Match a star does not match a slash, and a modalias from the firmware may hold slashes.
	flat := strings.ReplaceAll(request, "/", "_")
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, flat)
		return matched
	}
	for name, module := range index {
		if name == Name(request) || slices.ContainsFunc(module.Aliases, matches) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

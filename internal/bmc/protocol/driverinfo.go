package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// DriverInfo reads a node's driver_info and remembers the first problem that it finds.
// Clients send numbers and booleans both as such and as text, so everything is read as text.
type DriverInfo struct {
	values jsondoc.Object
	err    error
}

// NewDriverInfo returns a reader of the node's driver_info.
func NewDriverInfo(n node.Node) *DriverInfo {
	return &DriverInfo{values: n.DriverInfo}
}

// Err returns the first problem, or nil.
func (i *DriverInfo) Err() error { return i.err }

// Fail records a problem with a key, unless there is an earlier problem.
func (i *DriverInfo) Fail(key, format string, args ...any) {
	if i.err == nil {
		i.err = fmt.Errorf("driver_info.%s %s", key, fmt.Sprintf(format, args...))
	}
}

// Text returns a key's value, or "" if it has none.
func (i *DriverInfo) Text(key string) string {
	switch value := i.values[key].(type) {
	case nil:
		return ""
	case []any, jsondoc.Object:
		i.Fail(key, "must be text")
		return ""
	default:
		return fmt.Sprint(value)
	}
}

// Required returns a key's value without surrounding space. An empty one is a problem.
func (i *DriverInfo) Required(key string) string {
	text := strings.TrimSpace(i.Text(key))
	if text == "" {
		i.Fail(key, "is missing")
	}
	return text
}

// OneOf returns the choice that a key's value names, ignoring case. The first choice is the default.
func (i *DriverInfo) OneOf(key string, choices ...string) string {
	text := cmp.Or(i.Text(key), choices[0])
	index := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if index < 0 {
		i.Fail(key, "is %.64q; it must be one of %s", text, strings.Join(choices, ", "))
		return choices[0]
	}
	return choices[index]
}

// BootMode returns the node's boot_mode capability in lower case: uefi, bios, or "" if it has none.
func BootMode(n node.Node) string {
	capabilities, _ := n.Capabilities() // Those that can be read still count.
	return strings.ToLower(capabilities["boot_mode"])
}

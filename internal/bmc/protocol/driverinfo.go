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

func (i *DriverInfo) Fail(key, format string, args ...any) {
	if i.err == nil {
		i.err = fmt.Errorf("driver_info.%s %s", key, fmt.Sprintf(format, args...))
	}
}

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

func (i *DriverInfo) Required(key string) string {
	text := strings.TrimSpace(i.Text(key))
	if text == "" {
		i.Fail(key, "is missing")
	}
	return text
}

// OneOf returns one of the choices, in any case, and by default the first.
func (i *DriverInfo) OneOf(key string, choices ...string) string {
	text := cmp.Or(i.Text(key), choices[0])
	at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if at < 0 {
		i.Fail(key, "is %q; it must be one of %s", text, strings.Join(choices, ", "))
		return choices[0]
	}
	return choices[at]
}

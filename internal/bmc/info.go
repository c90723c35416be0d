package bmc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// info reads driver_info and keeps the first problem. Clients send numbers and
// booleans both as such and as text, so everything is read as text.
type info struct {
	values jsondoc.Object
	err    error
}

func (i *info) fail(key, format string, args ...any) {
	if i.err == nil {
		i.err = fmt.Errorf("driver_info.%s %s", key, fmt.Sprintf(format, args...))
	}
}

func (i *info) text(key string) string {
	switch value := i.values[key].(type) {
	case nil:
		return ""
	case []any, jsondoc.Object:
		i.fail(key, "must be text")
		return ""
	default:
		return fmt.Sprint(value)
	}
}

func (i *info) required(key string) string {
	text := strings.TrimSpace(i.text(key))
	if text == "" {
		i.fail(key, "is missing")
	}
	return text
}

// oneOf returns one of the choices, in any case, and by default the first.
func (i *info) oneOf(key string, choices ...string) string {
	text := cmp.Or(i.text(key), choices[0])
	at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if at < 0 {
		i.fail(key, "is %q; it must be one of %s", text, strings.Join(choices, ", "))
		return choices[0]
	}
	return choices[at]
}

// without removes a password from text that a BMC wrote, since some echo the request.
func without(password, text string) string {
	if password == "" {
		return text
	}
	return strings.ReplaceAll(text, password, secret.Masked)
}

package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/python"
)

// params reads the keys of an object, and keeps the first error. Null counts as absent.
type params struct {
	given    jsondoc.Object
	readKeys []string
	err      error
}

func (p *params) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// optional returns the value of a key, or fallback if it is absent.
func optional[T any](p *params, key string, fallback T) T {
	p.readKeys = append(p.readKeys, key)
	if p.given[key] == nil {
		return fallback
	}
	value, ok := p.given[key].(T)
	if !ok {
		p.failf("%s must be %s, not %s", key, python.TypeName(value), python.TypeName(p.given[key]))
	}
	return value
}

// required returns the value of a key, and records an error if it is absent.
func required[T any](p *params, key string) T {
	if p.given[key] == nil {
		p.failf("%s is missing", key)
	}
	var fallback T
	return optional(p, key, fallback)
}

// finish returns the first error. A key that nothing has read is an error too.
func (p *params) finish() error {
	for _, key := range slices.Sorted(maps.Keys(p.given)) {
		if p.given[key] != nil && !slices.Contains(p.readKeys, key) {
			p.failf("unexpected parameter %q", key)
		}
	}
	return p.err
}

// choose looks the value of a key up in a table.
func choose[T any](p *params, key string, table map[string]T) (entry T, name string) {
	name = required[string](p, key)
	entry, ok := table[name]
	if !ok {
		p.failf("%s %q is not one of %s", key, name, strings.Join(slices.Sorted(maps.Keys(table)), ", "))
	}
	return entry, name
}

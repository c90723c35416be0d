// Package roothint matches disks against Ironic's root device hints, such as
// {"size": ">= 400", "rotational": false}.
package roothint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/spelling"
)

// Hints are conditions on a disk, all of which must hold.
type Hints []Hint

// Hint is one condition on a disk.
type Hint struct {
	Key   string // the disk's key in an inventory, such as serial
	holds func(inventory.Disk) bool
}

var textFields = map[string]func(inventory.Disk) string{
	"name":                 func(d inventory.Disk) string { return d.Name },
	"model":                func(d inventory.Disk) string { return d.Model },
	"vendor":               func(d inventory.Disk) string { return d.Vendor },
	"serial":               func(d inventory.Disk) string { return d.Serial },
	"wwn":                  func(d inventory.Disk) string { return d.WWN },
	"wwn_with_extension":   func(d inventory.Disk) string { return d.WWNWithExtension },
	"wwn_vendor_extension": func(d inventory.Disk) string { return d.WWNVendorExtension },
	"hctl":                 func(d inventory.Disk) string { return d.HCTL },
	"by_path":              func(d inventory.Disk) string { return d.ByPath },
	"tran":                 func(d inventory.Disk) string { return d.Transport },
}

// Parse reads an object of hints. Its error names the hint at fault.
func Parse(value any) (Hints, error) {
	object, ok := value.(jsondoc.Object)
	if !ok {
		return nil, fault.Invalid.Errorf(`hints must be an object such as {"serial": "S4EV1234"}`)
	}
	var hints Hints
	for _, key := range slices.Sorted(maps.Keys(object)) {
		holds, err := parseHint(key, object[key])
		if err != nil {
			return nil, fault.Invalid.Errorf("hint %q: %w", key, err)
		}
		hints = append(hints, Hint{Key: key, holds: holds})
	}
	return hints, nil
}

// Match reports whether the disk meets every hint.
func (h Hints) Match(disk inventory.Disk) bool {
	for _, hint := range h {
		if !hint.holds(disk) {
			return false
		}
	}
	return true
}

// Exactly returns the hint that matches this text and no other, even if it looks like an expression.
func Exactly(text string) string {
	operator, rest := cutOperator(normalize(text))
	if operator != "" || strings.Contains(rest, "<or>") {
		return "s== " + text
	}
	return text
}

func parseHint(key string, value any) (func(inventory.Disk) bool, error) {
	expression, err := expressionOf(value)
	field, isText := textFields[key]
	switch {
	case !isText && key != "size" && key != "rotational":
		nearest, _ := spelling.Nearest(key, append(slices.Sorted(maps.Keys(textFields)), "size", "rotational"))
		return nil, fmt.Errorf("there is no such hint; did you mean %s?", nearest)
	case err != nil:
		return nil, err
	case key == "rotational":
		want, ok := jsondoc.ParseBool(expression)
		if !ok {
			return nil, fmt.Errorf("%q is not true or false", expression)
		}
		return func(d inventory.Disk) bool { return d.Rotational == want }, nil
	case key == "size":
		holds, err := parseSize(expression)
		if err != nil {
			return nil, err
		}
		return func(d inventory.Disk) bool { return d.Size > 0 && holds(float64(d.Size)/inventory.GiB) }, nil
	}
	holds, err := parseText(expression)
	if err != nil {
		return nil, err
	}
	return func(d inventory.Disk) bool {
		text := normalize(field(d))
		return text != "" && holds(text)
	}, nil
}

// expressionOf returns a hint's value as text. It accepts numbers, since clients send serial=1234 as one.
func expressionOf(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return normalize(v), nil
	case json.Number:
		return v.String(), nil
	case bool:
		return strconv.FormatBool(v), nil
	}
	return "", errors.New("its value must be text, a number or a boolean")
}

func normalize(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

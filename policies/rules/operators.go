package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/policies/rules/python"
)

// test checks one value of a field. An error fails the inspection.
type test func(field any) (bool, error)

type operator struct {
	// prepare checks the condition's value, when the rule is created.
	prepare func(value any) (test, error)
	// unary operators take no value, and get a missing field as null.
	unary bool
}

var operators = map[string]operator{
	"eq":       {prepare: equality(true)},
	"ne":       {prepare: equality(false)},
	"lt":       {prepare: ordering(func(order int) bool { return order < 0 })},
	"le":       {prepare: ordering(func(order int) bool { return order <= 0 })},
	"gt":       {prepare: ordering(func(order int) bool { return order > 0 })},
	"ge":       {prepare: ordering(func(order int) bool { return order >= 0 })},
	"in-net":   {prepare: inNetwork},
	"net":      {prepare: inNetwork},
	"matches":  {prepare: pattern(matchWhole)},
	"contains": {prepare: pattern(python.Search)},
	"is-empty": {prepare: func(any) (test, error) { return isEmpty, nil }, unary: true},
}

// comparer orders a field against a value, converting it first if the value is a number or a boolean.
func comparer(value any) (compare func(field any) (int, error), converts bool) {
	number, isNumber := value.(json.Number)
	if isNumber && python.IsFloat(number) {
		want, _ := python.Float(number) // a number always converts
		return func(field any) (int, error) {
			got, err := python.Float(field)
			return cmp.Compare(got, want), err
		}, true
	}
	_, isText := value.(string)
	want, err := python.Int(value)
	if err == nil && !isText {
		return func(field any) (int, error) {
			got, err := python.Int(field)
			if err != nil {
				return 0, err
			}
			return got.Cmp(want), nil
		}, true
	}
	return func(field any) (int, error) { return python.Compare(field, value) }, false
}

func ordering(holds func(order int) bool) func(any) (test, error) {
	return func(value any) (test, error) {
		compare, _ := comparer(value)
		return func(field any) (bool, error) {
			order, err := compare(field)
			return holds(order), err
		}, nil
	}
}

func equality(equal bool) func(any) (test, error) {
	return func(value any) (test, error) {
		if _, converts := comparer(value); converts {
			return ordering(func(order int) bool { return (order == 0) == equal })(value)
		}
		return func(field any) (bool, error) { return python.Equal(field, value) == equal, nil }, nil
	}
}

func inNetwork(value any) (test, error) {
	text, _ := value.(string)
	network, err := parseNetwork(text)
	if err != nil {
		return nil, errors.New("not a network such as 192.0.2.0/24")
	}
	return func(field any) (bool, error) {
		text, _ := field.(string)
		address, err := netip.ParseAddr(text)
		isPlainAddress := err == nil && address.Zone() == ""
		if !isPlainAddress {
			return false, fmt.Errorf("the field holds %s that is not a plain IP address", python.TypeName(field))
		}
		return network.Contains(address), nil
	}, nil
}

// parseNetwork also reads a bare address, and an IPv4 netmask after the slash.
func parseNetwork(text string) (netip.Prefix, error) {
	host, size, hasSize := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	netmask := net.IPMask(net.ParseIP(size).To4())
	ones, bits := netmask.Size() // bits is 0 if size is not a netmask
	if err == nil && !hasSize {
		size = fmt.Sprint(address.BitLen())
	} else if bits > 0 {
		size = fmt.Sprint(ones)
	}
	return netip.ParsePrefix(host + "/" + size)
}

func pattern(compile func(string) (*regexp.Regexp, error)) func(any) (test, error) {
	return func(value any) (test, error) {
		text, ok := value.(string)
		if !ok {
			return nil, fmt.Errorf("a regular expression must be text, not %s", python.TypeName(value))
		}
		re, err := compile(text)
		if err != nil {
			return nil, err
		}
		return func(field any) (bool, error) { return re.MatchString(python.Text(field)), nil }, nil
	}
}

// matchWhole adds its $ without grouping, so that a|b accepts ax, as existing rules may expect.
func matchWhole(text string) (*regexp.Regexp, error) {
	return python.Match(strings.TrimSuffix(text, "$") + "$")
}

func isEmpty(field any) (bool, error) {
	switch v := field.(type) {
	case []any:
		return len(v) == 0, nil
	case jsondoc.Object:
		return len(v) == 0, nil
	}
	return field == nil || field == "", nil
}

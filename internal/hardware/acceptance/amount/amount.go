// Package amount reads counts, sizes and speeds as people write them, alone or as ranges.
package amount

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Range is the values that an amount allows, in its scale's base unit.
type Range struct {
	Min, Max int64
	Text     string // as it was written
}

// Unlimited is the Max of a range that has no upper end.
const Unlimited = math.MaxInt64

// Has reports whether the range allows a value.
func (r Range) Has(value int64) bool { return r.Min <= value && value <= r.Max }

// Scale is the units of one kind of amount.
type Scale struct {
	units   map[string]float64 // in lower case; "" if a number may stand alone
	example string
	// slack says how far a measurement may be from a written value, given half the worth of that value's last decimal.
	slack func(value, rounding float64) float64
}

// The scales.
var (
	// Count is a number of things.
	Count = Scale{units: map[string]float64{"": 1, "x": 1, "×": 1}, example: "2, 2-4 or 2+"}

	// DiskSize is in bytes. Drives of one nominal size differ a little, and 500 GB must not pass for 512 GB.
	DiskSize = Scale{
		units: map[string]float64{
			"b": 1, "bytes": 1, "m": 1e6, "mb": 1e6, "g": 1e9, "gb": 1e9, "t": 1e12, "tb": 1e12,
			"mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		},
		example: "960 GB, 1.92 TB or 900 GB - 1 TB",
		slack:   func(value, rounding float64) float64 { return max(0.015*value, rounding) },
	}

	// MemorySize is in MiB. A GB of memory is a GiB, as on every order.
	MemorySize = Scale{
		units: map[string]float64{
			"m": 1, "mb": 1, "mib": 1, "g": 1 << 10, "gb": 1 << 10, "gib": 1 << 10, "t": 1 << 20, "tb": 1 << 20, "tib": 1 << 20,
		},
		example: "32 GiB or 256 GiB+",
		slack:   func(value, _ float64) float64 { return min(0.01*value, 512) },
	}

	// MemorySpeed is in MT/s, which orders also call MHz. Firmware rounds 2666.67 either way.
	MemorySpeed = Scale{
		units:   map[string]float64{"": 1, "mt/s": 1, "mts": 1, "mhz": 1},
		example: "3200 MT/s",
		slack:   func(_, _ float64) float64 { return 1 },
	}

	// LinkSpeed is in Mb/s.
	LinkSpeed = Scale{
		units: map[string]float64{
			"m": 1, "mb": 1, "mb/s": 1, "mbps": 1, "mbit": 1, "mbit/s": 1,
			"g": 1e3, "gb": 1e3, "gb/s": 1e3, "gbps": 1e3, "gbit": 1e3, "gbit/s": 1e3, "gbe": 1e3, "ge": 1e3, "gige": 1e3,
		},
		example: "25G, 100 Mb/s or 10G+",
	}
)

var (
	atLeast  = regexp.MustCompile(`^(?:>=|≥|at least|min(?:imum|\.)?)\s*(.+)$|^(.+?)\s*(?:\+|or more)$`)
	atMost   = regexp.MustCompile(`^(?:<=|≤|at most|up to|max(?:imum|\.)?)\s*(.+)$`)
	between  = regexp.MustCompile(`^(.+?)\s*(?:\.\.\.?|[-–—]| to )\s*(.+)$`)
	quantity = regexp.MustCompile(`^(\d{1,15})(?:([.,])(\d{1,6}))?\s*(\D*)$`)
)

// Parse reads one value, or a range such as 2-4, 2+, "at least 2" or "up to 4".
func (s Scale) Parse(text string) (Range, error) {
	text = strings.Join(strings.Fields(text), " ")
	low, high := ends(strings.ToLower(text))
	r := Range{Max: Unlimited, Text: text}
	var unit string
	var err error
	if high != "" {
		if _, r.Max, unit, err = s.read(high, ""); err != nil {
			return r, fmt.Errorf("%.60q %w", text, err)
		}
	}
	if low != "" {
		// In 900-1000 GB the first number has the unit of the second.
		if r.Min, _, _, err = s.read(low, unit); err != nil {
			return r, fmt.Errorf("%.60q %w", text, err)
		}
	}
	if text == "" || r.Min > r.Max {
		return r, fmt.Errorf("%.60q allows no value; write the smaller end of a range first", text)
	}
	return r, nil
}

// ends splits a range. An open end is "".
func ends(text string) (low, high string) {
	if text == "any" {
		return "", ""
	}
	if match := atLeast.FindStringSubmatch(text); match != nil {
		return match[1] + match[2], ""
	}
	if match := atMost.FindStringSubmatch(text); match != nil {
		return "", match[1]
	}
	if match := between.FindStringSubmatch(text); match != nil {
		return match[1], match[2]
	}
	return text, text
}

// read returns the least and the most that a measurement of one written value may be.
func (s Scale) read(text, defaultUnit string) (least, most int64, unit string, err error) {
	match := quantity.FindStringSubmatch(text)
	if match == nil {
		return 0, 0, "", fmt.Errorf("is not an amount such as %s", s.example)
	}
	whole, point, decimals, unit := match[1], match[2], match[3], match[4]
	if unit == "" {
		unit = defaultUnit
	}
	factor, isUnit := s.units[unit]
	if !isUnit {
		return 0, 0, "", fmt.Errorf("needs a unit, as in %s", s.example)
	}
	// Nobody means a thousand TB, so only that unit makes 1.920 clear.
	if len(decimals) == 3 && whole != "0" && (point == "," || !strings.HasPrefix(unit, "t")) {
		return 0, 0, "", fmt.Errorf("may have a decimal point or a separator of thousands; write %s%s, or fewer decimals", whole, decimals)
	}
	number, _ := strconv.ParseFloat(whole+"."+decimals, 64) // The pattern allows only digits.
	value := number * factor
	if value > 1e18 || factor == 1 && value != math.Trunc(value) {
		return 0, 0, "", fmt.Errorf("is not an amount such as %s", s.example)
	}
	var rounding, slack float64
	if significant := strings.TrimRight(decimals, "0"); significant != "" {
		rounding = factor / math.Pow10(len(significant)) / 2
	}
	if s.slack != nil {
		slack = s.slack(value, rounding)
	}
	return int64(math.Round(value - slack)), int64(math.Round(value + slack)), unit, nil
}

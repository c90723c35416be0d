package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
)

// reading has a drive for each letter. A capital one could not be read, and * stands for the whole list.
func reading(t *testing.T, drives string) *inventory.Report {
	var disks, unread []string
	for _, letter := range strings.Split(drives, "") {
		name := strings.ToLower(letter)
		if letter == name && letter != "*" {
			disks = append(disks, fmt.Sprintf(`{"name": %q, "serial": "SERIAL-%[1]s", "size": 960000000000, "redfish_path": "/%[1]s"}`, name))
			continue
		}
		unread = append(unread, fmt.Sprintf(`{"list": "disks", "path": "/%s", "whole": %t}`, name, letter == "*"))
	}
	report, err := inventory.Parse(fmt.Appendf(nil, `{"inventory": {"disks": [%s]}, "bmc": {"unread": [%s]}}`, strings.Join(disks, ","), strings.Join(unread, ",")))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestAPartThatWentWhileUnreadIsLost(t *testing.T) {
	for history, want := range map[string]string{
		"ab aB a":    "removed",
		"ab aB aB a": "removed",
		"ab * a":     "removed",
		"ab aB * a":  "removed",
		"ab aB ab":   "",
		"ab aB aB":   "",
		"ab * ab":    "",
		"aB aB ab":   "", // It was never seen, so it is not known to be new.
		"abc aB ab":  "", // The loss of c showed in the run before.
		"ab aB abc":  "added",
	} {
		readings := strings.Fields(history)
		last := len(readings) - 1
		before := reading(t, readings[last-1])
		for i := last - 2; i >= 0 && before.HasGaps(); i-- {
			before = before.FilledFrom(reading(t, readings[i]))
		}
		var actions []string
		for _, change := range inventory.Diff(before, reading(t, readings[last])) {
			actions = append(actions, string(change.Action))
		}
		if got := strings.Join(actions, " "); got != want {
			t.Errorf("%s: got %q, want %q", history, got, want)
		}
	}
}

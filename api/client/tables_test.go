package client

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAnExportThatBreaksOffIsAnError(t *testing.T) {
	const start = `{"nodes":[{"rows":[{"a":1},{"a":2}]}`
	for end, want := range map[string]string{
		`],"totals":{"rows":2}}`:   "<nil>",
		`],"error":"no database"}`: "the export is not complete: no database",
		`,{"rows":[`:               "the export is not complete: unexpected EOF",
		``:                         "the export is not complete",
	} {
		rows := 0
		_, err := readTable(strings.NewReader(start+end), func(json.RawMessage) error { rows++; return nil })
		if rows != 2 || !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("ending in %q: %d rows and %v", end, rows, err)
		}
	}
}

package store

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"muster/internal/testenv/needs"
)

func TestS30TheManualNamesEachEncryptedColumnAndNoOther(t *testing.T) {
	manual, err := os.ReadFile(needs.Checkout("docs", "operations.md"))
	if err != nil {
		t.Fatal(err)
	}
	var named, sealed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.\\w+)` \\| encrypted \\|").FindAllSubmatch(manual, -1) {
		named = append(named, string(row[1]))
	}
	for _, column := range sealedColumns {
		sealed = append(sealed, column.table+"."+column.name)
	}
	if !slices.Equal(named, sealed) {
		t.Errorf("the manual names %v, and the store encrypts %v", named, sealed)
	}
}

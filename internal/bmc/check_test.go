package bmc_test

import (
	"slices"
	"testing"

	"muster/internal/bmc"
	"muster/internal/bmc/protocol"
	"muster/internal/node"
)

// wantProblems checks a node, and expects problems of these causes.
func wantProblems(t *testing.T, n node.Node, want ...protocol.Cause) bmc.Checked {
	t.Helper()
	driver, err := bmc.Lookup(n.Driver)
	must(t, err)
	checked := driver.Check(t.Context(), patient, n)
	var got []protocol.Cause
	for _, problem := range checked.Problems {
		got = append(got, problem.Cause)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the problems %q, want %q", checked.Problems, want)
	}
	return checked
}

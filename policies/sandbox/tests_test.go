package sandbox_test

import (
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/policies/sandbox"
)

func TestPassingRegoTestsAreCounted(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]string
		want  int
	}{
		{name: "no modules", want: 0},
		{name: "no tests", files: source(`x := 1`).Modules, want: 0},
		{name: "two tests", files: source(`test_a if true`, `test_b if true`).Modules, want: 2},
		{name: "a test of data", files: source(`test_a if data.rack == "r1"`).Modules, want: 1},
		{name: "a skipped test", files: source(`todo_test_a if false`).Modules, want: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			modules, err := sandbox.Parse(c.files)
			must(t, err)
			passed, err := sandbox.Test(t.Context(), modules, jsondoc.Object{"rack": "r1"})
			must(t, err)
			same(t, passed, c.want)
		})
	}
}

func TestFailedRegoTestsAreListedByFileAndLine(t *testing.T) {
	modules, err := sandbox.Parse(map[string]string{
		"b.rego": "package a\ntest_last if false",
		"a.rego": "package b\ntest_z if false\ntest_good if true\ntest_a if false",
	})
	must(t, err)
	passed, err := sandbox.Test(t.Context(), modules, nil)
	same(t, passed, 1)
	same(t, invalid(t, err), "a.rego:2: test_z failed\na.rego:4: test_a failed\nb.rego:2: test_last failed")
}

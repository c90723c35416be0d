package sandbox_test

import "testing"

func TestReads(t *testing.T) {
	program := compile(t, source(
		`direct if input.previous.cpu`,
		`indirect if direct`,
		`unrelated if input.node.name`,
		`had(key) if input.previous[key]`,
	))
	for _, c := range []struct {
		name       string
		expression string
		want       bool
	}{
		{name: "no input", expression: `1 < 2`, want: false},
		{name: "the key", expression: `input.previous`, want: true},
		{name: "another key", expression: `input.node`, want: false},
		{name: "the name deeper down", expression: `input.node.previous`, want: false},
		{name: "the key and then another", expression: `input.previous; input.node`, want: true},
		{name: "the whole input", expression: `count(input) > 0`, want: true},
		{name: "a variable key", expression: `input[key]`, want: true},
		{name: "through a rule", expression: `data.p.direct`, want: true},
		{name: "through two rules", expression: `data.p.indirect`, want: true},
		{name: "through a function", expression: `data.p.had("cpu")`, want: true},
		{name: "through the package", expression: `data.p`, want: true},
		{name: "a rule that reads another key", expression: `data.p.unrelated`, want: false},
	} {
		t.Run(c.name, func(t *testing.T) {
			query, err := program.Prepare(c.expression)
			must(t, err)
			same(t, program.Reads(query, "previous"), c.want)
		})
	}
}

package rules_test

import (
	"testing"

	"muster/policies/rules"
)

func TestReadFile(t *testing.T) {
	for _, c := range []struct {
		name string
		file string
		text string
		want []string
	}{
		{name: "one JSON rule", file: "r.json", text: `{"scope": "a"}`, want: []string{`{"scope":"a"}`}},
		{name: "one YAML rule", file: "r.yaml", text: "scope: a", want: []string{`{"scope":"a"}`}},
		{name: "a list keeps its order", file: "r.yml", text: "- scope: b\n- scope: a", want: []string{`{"scope":"b"}`, `{"scope":"a"}`}},
		{name: "a float stays a float", file: "r.json", text: `[{"value": 4.0}]`, want: []string{`{"value":4.0}`}},
		{name: "an empty list", file: "r.json", text: `[]`, want: nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			bodies, err := rules.ReadFile(c.file, []byte(c.text))
			must(t, err)
			var got []string
			for _, text := range bodies {
				got = append(got, string(text))
			}
			same(t, got, c.want)
		})
	}
}

func TestReadFileRefusesAScalar(t *testing.T) {
	_, err := rules.ReadFile("r.yaml", []byte("just text"))
	same(t, invalid(t, err), "r.yaml:1: expected a rule or a list of rules")
}

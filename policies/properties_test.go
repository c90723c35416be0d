package policies_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"muster/internal/platform/jsondoc"
	"muster/policies"
)

func TestMain(m *testing.M) {
	// A default, so that every run tries the same cases; -rapid.seed overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func oneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

// anyRule draws from few keys and values, so that rules collide with each other and with the node.
func anyRule(t *rapid.T) string {
	actions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		value := oneOf(t, `"x"`, `"y"`, `1`, `"{data[inventory][hostname]}"`)
		return oneOf(t,
			`{"action": "set-attribute", "path": "/extra/`+oneOf(t, "a", "owner")+`", "value": `+value+oneOf(t, ``, `, "cleanup": "z"`)+`}`,
			`{"action": "extend-attribute", "path": "/extra/`+oneOf(t, "l", "matched")+`", "value": `+value+`, "unique": `+oneOf(t, "true", "false")+`}`,
			`{"action": "set-capability", "name": "`+oneOf(t, "profile", "c")+`", "value": `+oneOf(t, value, "null")+`}`,
			`{"action": "`+oneOf(t, "add", "remove")+`-trait", "name": "`+oneOf(t, "CUSTOM_A", "CUSTOM_B")+`"}`)
	}), 1, 4).Draw(t, "actions")
	condition := oneOf(t, ``, `{"field": "inventory.cpu.count", "op": "gt", "value": 8}`, `{"field": "inventory.cpu.count", "op": "lt", "value": 8}`)
	return fmt.Sprintf(`{"revert": %s, "conditions": [%s], "actions": [%s]}`, oneOf(t, "true", "false"), condition, strings.Join(actions, ","))
}

// No condition here reads a key that is set for good, as that one sees another node the second time.
func TestTheSameReportChangesNothingTheSecondTime(t *testing.T) {
	sets := []*policies.Set{load(t, nil), load(t, everyOutput), shipped(t),
		load(t, policy(`attributes["/extra/b"] := "first" if not input.node.extra.b`, `appends["/extra/l"] contains "x"`, `maintenance contains "m"`))}
	rapid.Check(t, func(r *rapid.T) {
		in := used(t)
		// Each round starts from what other policies and rules left behind.
		for range 2 {
			bodies := rapid.SliceOfN(rapid.Custom(anyRule), 0, 4).Draw(r, "rules")
			set := sets[rapid.IntRange(0, len(sets)-1).Draw(r, "policies")].With(policies.Options{Rules: program(t, bodies...)})
			first := judge(t, set, in)
			second := judge(t, set, again(t, in, first))
			if diff := cmp.Diff(first.Node.Document(), second.Node.Document()); diff != "" || first.Failures != nil {
				r.Fatalf("%v (-first +second)\n%s", first.Failures, diff)
			}
			if said := strings.Join(steps(second), "\n"); strings.Contains("\n"+said, "\nchanged") || strings.Contains(said, "undone") {
				r.Fatalf("the second run claims a change:\n%s", said)
			}
			in = again(t, in, second)
		}
	})
}

// anyText is rich in what would end a string, a comment or a format field.
var anyText = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	`"`, `\`, "`", "\n", "\r", "\x00", "\uFEFF", "\u2028", "#", "}", "{", "%s", "%[1]s", `$"{input}"`, "{data}", "{data[inventory]}", `\u0022`,
	`"} outcome := {"requests": []} #`, "\npackage muster.x\nfail contains \"x\"\n", " METADATA\n", `{"$secret": "a"}`,
})), 1, 5), func(parts []string) string { return strings.Join(parts, "") })

func TestAnyTextInARuleOrAReportStaysData(t *testing.T) {
	asFormat := strings.NewReplacer("{", "{{", "}", "}}")
	asField := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	copying := load(t, policy(`attributes["/extra/rego"] := input.plugin_data.sent`))
	rapid.Check(t, func(r *rapid.T) {
		text, sent := "k"+anyText.Draw(r, "in the rule"), anyText.Draw(r, "in the report")
		scope := string([]rune(text)[:min(len([]rune(text)), 255)])
		rule := func(value string, actions ...any) string {
			return stored(jsondoc.Object{"description": text, "scope": scope, "actions": actions,
				"conditions": []any{jsondoc.Object{"field": "data://'" + asField.Replace(text) + "'", "op": "eq", "value": value}}})
		}
		set := func(key string, value any) any {
			return jsondoc.Object{"action": "set-attribute", "path": jsondoc.Pointer{"extra", key}.String(), "value": value}
		}
		in := input(t, stored(jsondoc.Object{text: sent, "sent": sent}))
		in.Node.Properties["inspection_scope"] = scope
		v := judge(t, copying.With(policies.Options{Rules: program(t,
			rule(sent, set(text, jsondoc.Object{asFormat.Replace(text): asFormat.Replace(text)}), set("copy", "{data[sent]}")),
			rule(sent+text, jsondoc.Object{"action": "fail", "message": text}),
		)}), in)
		want := in.Node.Clone()
		want.Extra = jsondoc.Object{text: jsondoc.Object{text: text}, "copy": sent, "rego": sent}
		if diff := cmp.Diff(want.Document(), v.Node.Document()); diff != "" || v.Failures != nil {
			r.Fatalf("%q (-want +got)\n%s", v.Failures, diff)
		}
	})
}

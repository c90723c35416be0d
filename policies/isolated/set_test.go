package isolated_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/isolated"
	"muster/policies/rules"
)

const endlessTemplate = `strings.render_template("{{range 999999999999}}{{end}}", {})`

var tight = isolated.Options{Timeout: 150 * time.Millisecond, MemoryMiB: 64}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want an invalid fault with %q", err, reason)
	}
}

func policy(lines ...string) isolated.Source {
	return isolated.Source{Files: policies.Files{"p.rego": "package muster.p\n" + strings.Join(lines, "\n")}}
}

func check(t *testing.T, source isolated.Source, options isolated.Options) *isolated.Set {
	t.Helper()
	set, err := isolated.Check(t.Context(), source, options)
	must(t, err)
	return set
}

func machine() policies.Input {
	inventory := jsondoc.Object{"hostname": "h1", "cpu": jsondoc.Object{"count": jsondoc.Int(8)}, "text": strings.Repeat("a", 100_000)}
	return policies.Input{
		Node:       node.Node{Driver: "ipmi", Extra: jsondoc.Object{"ratio": json.Number("4.0")}}.Clone(),
		Inventory:  inventory,
		Previous:   jsondoc.Object{"hostname": "h0"},
		PluginData: jsondoc.Object{"rack": "r1"},
		Legacy:     func() jsondoc.Object { return jsondoc.Object{"inventory": inventory} },
	}
}

func judge(t *testing.T, set *isolated.Set, in policies.Input) policies.Judgement {
	t.Helper()
	judgement, err := set.Judge(t.Context(), in)
	must(t, err)
	return judgement
}

func find(t *testing.T, options isolated.Options, expression string, in policies.Input) ([]jsondoc.Object, error) {
	t.Helper()
	search, err := check(t, isolated.Source{}, options).Search(t.Context(), expression)
	if err != nil {
		return nil, err
	}
	return search.Match(t.Context(), in)
}

// chain defines NAME0 as first, and each of NAME1 to NAMEn as step, in which @ is the one before.
func chain(name, first, step string, n int) string {
	text := fmt.Sprintf("%s0 := %s; ", name, first)
	for i := range n {
		text += fmt.Sprintf("%s%d := %s; ", name, i+1, strings.ReplaceAll(step, "@", fmt.Sprint(name, i)))
	}
	return text
}

func TestAnEvaluatorJudgesAsThePackageDoes(t *testing.T) {
	source := policy(
		`attributes["/extra/seen"] := [input.inventory.hostname, data.lib.before, input.plugin_data.rack, input.node.extra.ratio]`,
		`traits contains "CUSTOM_A"`,
		`warn contains "odd"`)
	source.Files["lib.rego"] = "package lib\nbefore := input.previous.hostname"
	rule, err := isolated.ParseRule(t.Context(), []byte(`{"actions": [{"action": "set-capability", "name": "n", "value": "{data[inventory][cpu][count]}"}]}`), rules.Rule{Revert: true}, isolated.Options{})
	must(t, err)
	source.Rules = []rules.Rule{rule}

	direct, err := policies.Check(t.Context(), source.Files)
	must(t, err)
	program, err := rules.Compile(t.Context(), source.Rules)
	must(t, err)
	want, err := direct.With(policies.Options{Rules: program}).Judge(t.Context(), machine())
	must(t, err)
	same[any](t, want.Node.Extra["seen"], []any{"h1", "h0", "r1", json.Number("4.0")})

	set := check(t, source, isolated.Options{})
	same(t, judge(t, set, machine()), want)
	for i := range 4 { // more sets than an evaluator keeps
		check(t, policy(fmt.Sprintf(`warn contains "%d"`, i)), isolated.Options{})
	}
	same(t, judge(t, set, machine()), want)
}

func TestS25RunawayExpressionsEnd(t *testing.T) {
	const text = "input.inventory.text"
	for name, expression := range map[string]string{
		"endless template":    endlessTemplate,
		"template that grows": `strings.render_template("{{range 999999999999}}{{$.a}}{{end}}", {"a": ` + text + `})`,
		"concat":              chain("s", `"abcd"`, `concat("", [@, @])`, 30) + "true",
		"replace":             `replace(` + text + `, "a", ` + text + `)`,
		"sprintf widths":      `sprintf(replace(` + text + `, "a", "%999999[1]d"), [1])`,
		"array.concat":        chain("a", `[1]`, `array.concat(@, @)`, 40) + "true",
		"regex":               `regex.match(concat("", [replace(substring(` + text + `, 0, 50000), "a", "a?"), "b"]), ` + text + `)`,
		"shared, as JSON":     chain("a", `[1]`, `array.slice([@, @], 0, 2)`, 40) + "json.marshal(a40)",
		"shared, as YAML":     chain("a", `[1]`, `array.slice([@, @], 0, 2)`, 40) + "yaml.marshal(a40)",
		"shared, as a result": chain("a", `[1]`, `[@, @]`, 40) + "true",
		"graph paths":         `all := indexof_n("aaaaaaaaaaaaaaaaaaaa", "a"); graph.reachable_paths({n: all | some n in all}, [0])`,
		"squaring":            chain("n", `99999999999`, `@ * @`, 40) + "true",
		"comprehension":       `all := indexof_n(substring(` + text + `, 0, 3000), "a"); count([[a, b, c] | some a in all; some b in all; some c in all]) > 0`,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := find(t, tight, expression, machine())
			if !errors.Is(err, isolated.ErrDeadline) && !errors.Is(err, isolated.ErrMemory) {
				t.Errorf("got %.300v, want it to pass a limit", err)
			}
		})
	}
}

func TestS25ARunawayFailsItsNodeAndIsNamed(t *testing.T) {
	endless := check(t, policy(`warn contains `+endlessTemplate), tight)
	same(t, judge(t, endless, machine()).Failures, []string{"policy muster.p: evaluation ran past its deadline (policies.timeout)"})

	const uuid = "00000000-0000-4000-8000-000000000001"
	body := `{"actions": [{"action": "set-attribute", "path": "/extra/x", "value": "` + strings.Repeat("{data[inventory][text]}", 5000) + `"}]}`
	rule, err := isolated.ParseRule(t.Context(), []byte(body), rules.Rule{UUID: uuid}, isolated.Options{})
	must(t, err)
	growing := check(t, isolated.Source{Rules: []rules.Rule{rule}}, isolated.Options{MemoryMiB: 64})
	same(t, judge(t, growing, machine()).Failures, []string{"rule " + uuid + ": evaluation ran out of memory: it needs more than 64 MiB (policies.memory_mib)"})
}

func TestS25TestsAndRulesAreBoundedAtLoad(t *testing.T) {
	_, err := isolated.Check(t.Context(), policy(`test_it if { `+chain("s", `"abcd"`, `concat("", [@, @])`, 30)+`s30 }`), isolated.Options{MemoryMiB: 64})
	refused(t, err, "policies.memory_mib")

	body := `{"conditions": [{"field": "a", "op": "contains", "value": "` + strings.Repeat(`\\W`, 300_000) + `"}], "actions": [{"action": "fail", "message": "x"}]}`
	_, err = isolated.ParseRule(t.Context(), []byte(body), rules.Rule{}, tight)
	refused(t, err, "evaluation ran")
}

func TestS25ALargeResultIsRefused(t *testing.T) {
	_, err := find(t, isolated.Options{}, chain("s", `"abcd"`, `concat("", [@, @])`, 21)+"true", machine())
	refused(t, err, "the result takes more than 32 MiB")
}

func TestS25OrdinaryUsesStillWork(t *testing.T) {
	for expression, want := range map[string]any{
		`strings.render_template("{{range .l}}{{.}},{{end}}{{.h}}", {"l": [1, 2], "h": input.inventory.hostname})`: "1,2,h1",
		`sprintf("%04d", [input.inventory.cpu.count])`:                                                             "0008",
		`json.marshal(array.concat([1], [2]))`:                                                                     "[1,2]",
		`regex.replace(concat("-", ["a", "b"]), "-+", "_")`:                                                        "a_b",
	} {
		got, err := find(t, isolated.Options{}, "x := "+expression, machine())
		must(t, err)
		same(t, got, []jsondoc.Object{{"x": want}})
	}
}

func TestWhatOutgrowsTheQuickAllowanceGetsTheFullOne(t *testing.T) {
	got, err := find(t, isolated.Options{MemoryMiB: 1024}, `x := count(replace(input.inventory.text, "a", substring(input.inventory.text, 0, 500)))`, machine())
	must(t, err)
	same(t, got, []jsondoc.Object{{"x": jsondoc.Int(50_000_000)}})
}

func TestAStoppingWorkerDoesNotFailTheNode(t *testing.T) {
	endless := check(t, policy(`warn contains `+endlessTemplate), isolated.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := endless.Judge(ctx, machine()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestS23ExtremeNumbers(t *testing.T) {
	set := check(t, policy(`fail contains "worn" if input.node.extra.wear > 0.5`), isolated.Options{})
	for _, number := range []string{"1e9999999", "-1e9999999", "1e-9999999", "1E+99999999999999999999", strings.Repeat("9", 5000)} {
		t.Run(fmt.Sprintf("%.24s", number), func(t *testing.T) {
			in := machine()
			in.Node.Extra["wear"] = json.Number(number)
			judgement := judge(t, set, in)
			same(t, judgement.Failures, nil)
			same(t, judgement.Warnings, []string{"policy muster: input.node.extra.wear was read as null: it is " + jsondoc.ExtremeNumber})
			same(t, judgement.Node.Extra, in.Node.Extra)

			_, err := find(t, isolated.Options{}, `input.node.extra.wear > 0.5`, in)
			refused(t, err, "input.node.extra.wear is "+jsondoc.ExtremeNumber)

			_, err = isolated.Check(t.Context(), isolated.Source{Files: policies.Files{"d.json": `{"limit": ` + number + `}`}}, isolated.Options{})
			refused(t, err, "data.limit is "+jsondoc.ExtremeNumber)

			body := `{"actions": [{"action": "set-attribute", "path": "/extra/x", "value": ` + number + `}]}`
			_, err = isolated.ParseRule(t.Context(), []byte(body), rules.Rule{}, isolated.Options{})
			refused(t, err, "actions[0].value is "+jsondoc.ExtremeNumber)
		})
	}
}

func TestS23RulesReadANodeWithAnExtremeNumber(t *testing.T) {
	body := `{"conditions": [{"field": "node://extra.wear", "op": "gt", "value": 0.5}], "actions": [{"action": "add-trait", "name": "CUSTOM_WORN"}]}`
	rule, err := isolated.ParseRule(t.Context(), []byte(body), rules.Rule{}, isolated.Options{})
	must(t, err)
	in := machine()
	in.Node.Extra["wear"] = json.Number("1e9999999")
	judgement := judge(t, check(t, isolated.Source{Rules: []rules.Rule{rule}}, isolated.Options{}), in)
	same(t, judgement.Failures, nil)
	same(t, judgement.Node.Traits, []string{"CUSTOM_WORN"})
}

func TestS23ACrashOfTheEvaluatorIsAnError(t *testing.T) {
	// Compile does not check the data, as Check does, so OPA panics on it.
	_, err := isolated.Compile(t.Context(), isolated.Source{Files: policies.Files{"d.json": `{"limit": 1e9999999}`}}, isolated.Options{})
	refused(t, err, "evaluation crashed: panic: invalid number")
}

func TestS27AMissingSecretsDirIsNamed(t *testing.T) {
	options := isolated.Options{SecretsDir: filepath.Join(t.TempDir(), "gone")}
	for _, source := range []isolated.Source{{}, policy(`warn contains "x"`)} {
		_, err := check(t, source, options).Judge(t.Context(), machine())
		if !errors.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "policies.secrets_dir cannot be read") {
			t.Errorf("got %v", err)
		}
	}
}

func TestLargeDataDoesNotUseUpTheMemoryOfAnEvaluation(t *testing.T) {
	source := policy(`capabilities["rack"] := data.servers["SN00000007"].rack`)
	var servers []string
	for i := range *serversInData {
		servers = append(servers, fmt.Sprintf(`"SN%08d":{"rack":"r%d","unit":%d}`, i, i, i%42))
	}
	source.Files["site.json"] = `{"servers":{` + strings.Join(servers, ",") + "}}"
	set := check(t, source, isolated.Options{MemoryMiB: 64})
	same[any](t, judge(t, set, machine()).Node.Properties["capabilities"], "rack:r7")
}

var serversInData = flag.Int("servers-in-data", 60_000, "390000 makes the largest revision that may be loaded")

package python_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/needs"
	"muster/policies/rules/python"
)

const failed = "(error)"

// agrees puts every pair of a left and a right to Python itself, as the expression in a and b, and to ours.
func agrees(t *testing.T, expression, lefts, rights string, ours func(a, b any) (any, error)) {
	t.Helper()
	script := `
import json, re, sys
def attempt(a, b):
    try:
        return str(` + expression + `)
    except Exception:
        return "` + failed + `"
lefts, rights = json.load(sys.stdin)
json.dump([[attempt(a, b) for b in rights] for a in lefts], sys.stdout)`
	pair := []byte("[" + lefts + "," + rights + "]")
	cmd := exec.Command(needs.Program(t, "python3", "python3"), "-W", "ignore", "-c", script)
	cmd.Stdin = bytes.NewReader(pair)
	out, err := cmd.Output()
	var want [][]string
	var given [2][]any
	if err != nil || json.Unmarshal(out, &want) != nil || jsondoc.Decode(pair, &given) != nil {
		t.Fatalf("python3: %v: %s", err, out)
	}
	for i, a := range given[0] {
		for j, b := range given[1] {
			got := failed
			if value, err := ours(a, b); err == nil {
				got = python.Text(value)
			}
			if got != want[i][j] {
				t.Errorf("%s with a=%#v, b=%#v: got %q, Python gives %q", expression, a, b, got, want[i][j])
			}
		}
	}
}

const values = `[0, 1, -7, 4, 1234567, 960197124096, 9007199254740993, 9007199254740992.0, 1.0, 4.9, -0.5, 0.0, 1e16, 1e-5, 123456.789, 100.0,
	true, false, "", "4", " 4 ", "+1_000", "1__0", "4.9", "1e3", ".5", "true", "it's", "a\"b'c\\\n\u0001é\u00a0", [], [1, "a"], [1.0, "b"], ["a", true, null],
	{}, {"a": 1, "k": [2.50]}]`

func TestFormat(t *testing.T) {
	formats := []string{"{data}", "{{{data}}}", "}}{{", "{data!r}", "{data!a}", "{data!s:>6}", "{data[0]}", "{data[k][0]}", "{data[-1]}", "{", "}", "{}", "{other}", "{data['a']}"}
	for spec := range strings.FieldsSeq("d 05d +d , _ 012,d #x #010b _b X ,x o .1f 08.2f ,.2f e .2E g .3g .0g .1% .3 .1 .0 >8 *^9 <5 =+8 s .2s 05 F zz") {
		formats = append(formats, "{data:"+spec+"}")
	}
	list, _ := json.Marshal(formats)
	agrees(t, "a.format(data=b)", string(list), values, func(a, b any) (any, error) {
		format, err := python.ParseFormat(a.(string))
		if err != nil {
			return nil, err
		}
		return format.Fill(b)
	})
}

func TestConversionAndComparison(t *testing.T) {
	withNull := "[null, " + values[1:]
	agrees(t, "int(a)", withNull, "[0]", func(a, _ any) (any, error) {
		whole, err := python.Int(a)
		return whole.String(), err
	})
	agrees(t, "float(a) < b", withNull, "[0.6, 4.5, 1000.5]", func(a, b any) (any, error) {
		left, err := python.Float(a)
		right, _ := python.Float(b)
		return left < right, err
	})
	agrees(t, "a == b", withNull, withNull, func(a, b any) (any, error) { return python.Equal(a, b), nil })
	agrees(t, "a < b", withNull, withNull, func(a, b any) (any, error) {
		order, err := python.Compare(a, b)
		return order < 0, err
	})
}

func TestRegularExpressions(t *testing.T) {
	patterns := `["a|b$", "^a$", "a\\Z", "(?m)a$", "(?i)A", "(?s)a.", "^\\d+$", "^\\w+$", "\\W", "[\\W_]", "[^\\d\\s]", "\\S\\s", "^x{,3}$", "[[:alpha:]]", "[]a]", "[^]a]",
		"[$]", "\\$", "\\u00e9", "\\é", "(?P<n>a)x", "\\pL", "(", "a)(b", "a\\", "[+]+", "\\++", "[(?=]", "x{2}?"]`
	texts := `["", "a", "ax", "b", "xb", "a\n", "a\nb", "A", "12", "١٢", "é", "_", "-", "a\u00a0", "xxx", "xxxx", "a]", "$", "+", "="]`
	agrees(t, "bool(re.search(a, b))", patterns, texts, func(a, b any) (any, error) {
		re, err := python.Search(a.(string))
		return err == nil && re.MatchString(b.(string)), err
	})
	agrees(t, "bool(re.match(a, b))", patterns, texts, func(a, b any) (any, error) {
		re, err := python.Match(a.(string))
		return err == nil && re.MatchString(b.(string)), err
	})
}

package sandbox

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown/print"

	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// What is kept of one node's or one test's output. It is stored with each run.
const (
	maxPrinted      = 50
	maxPrintedChars = 500
)

// Printed is the output of one call of print. It holds no secrets.
type Printed struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Output collects what print is given.
type Output struct {
	Printed []Printed `json:"printed,omitempty"`
	// PrintsDropped counts the calls beyond the limit.
	PrintsDropped int `json:"prints_dropped,omitempty"`
}

// Add keeps a line, if there is room.
func (o *Output) Add(file string, line int, text string) {
	if len(o.Printed) == maxPrinted {
		o.PrintsDropped++
		return
	}
	o.Printed = append(o.Printed, Printed{File: file, Line: line, Text: shown(text)})
}

// printer is OPA's hook for print.
type printer struct {
	to      *Output
	secrets *strings.Replacer
}

func (p printer) Print(at print.Context, text string) error {
	p.to.Add(at.Location.File, at.Location.Row, p.secrets.Replace(text))
	return nil
}

// quotedField matches a key and its text in a printed object.
var quotedField = regexp.MustCompile(`"((?:[^"\\]|\\.)*)": ?"(?:[^"\\]|\\.)*"`)

// shown masks before it cuts, as half a secret would not be recognised.
func shown(text string) string {
	text = quotedField.ReplaceAllStringFunc(text, func(field string) string {
		key := quotedField.FindStringSubmatch(field)[1]
		if secret.IsKey(key) {
			return fmt.Sprintf(`"%s": %q`, key, secret.Masked)
		}
		return field
	})
	text = secret.MaskText(text)
	if short := fmt.Sprintf("%.*s", maxPrintedChars, text); short != text {
		return short + "..."
	}
	return text
}

// secretsOf masks the texts that the data holds under a key such as password. The input's are masked already.
func secretsOf(data jsondoc.Object) *strings.Replacer {
	const minLength = 4 // A shorter one would be found in any text.
	var found []string
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch v := value.(type) {
		case jsondoc.Object:
			for key, item := range v {
				visit(key, item)
			}
		case []any:
			for _, item := range v {
				visit(key, item)
			}
		case string:
			if len(v) >= minLength && secret.IsKey(key) {
				found = append(found, v)
			}
		}
	}
	visit("", data)
	// One secret may begin with another, and the first that fits is replaced.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range found {
		pairs = append(pairs, text, secret.Masked)
	}
	return strings.NewReplacer(pairs...)
}

// printCalls finds the calls of print in modules that have not been compiled.
func printCalls(modules map[string]*ast.Module) (calls []*ast.Expr) {
	for _, module := range modules {
		ast.WalkExprs(module, func(expr *ast.Expr) bool {
			if expr.IsCall() && expr.Operator().Equal(ast.Print.Ref()) {
				calls = append(calls, expr)
			}
			return false
		})
	}
	return calls
}

// isInPrint reports whether a place lies within a call of print.
func (p *Program) isInPrint(place *ast.Location) bool {
	return place != nil && slices.ContainsFunc(p.prints, func(call *ast.Location) bool {
		return call.File == place.File && call.Offset <= place.Offset && place.Offset < call.Offset+len(call.Text)
	})
}

// prefixPrints has each call of print begin with its file and line, which OPA's test runner does not record.
func prefixPrints(modules map[string]*ast.Module) {
	for _, call := range printCalls(modules) {
		place := ast.StringTerm(strings.TrimSpace(At(call.Location))).SetLocation(call.Location)
		call.Terms = slices.Insert(slices.Clone(call.Terms.([]*ast.Term)), 1, place)
	}
}

// testOutput returns the lines to show of what a test printed.
func (p *Program) testOutput(output []byte) (lines []string) {
	dropped := 0
	for line := range strings.Lines(string(output)) {
		if len(lines) == maxPrinted {
			dropped++
			continue
		}
		lines = append(lines, "  "+shown(p.secrets.Replace(strings.TrimSuffix(line, "\n"))))
	}
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more lines", dropped))
	}
	return lines
}

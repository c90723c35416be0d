package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"muster/internal/jsondoc"
	"muster/policies/effect"
	"muster/policies/rules/jsonpath"
	"muster/policies/rules/python"
	"muster/policies/sandbox"
)

// functions are the built-ins that compiled rules call, for what Rego does otherwise
// than Python. Paths, patterns and formats are parsed once, as the rules are compiled.
type functions struct {
	paths   map[string]jsonpath.Path
	tests   map[testKey]test
	formats map[string]python.Format
}

type testKey struct{ operator, value string }

func newFunctions() *functions {
	return &functions{map[string]jsonpath.Path{}, map[testKey]test{}, map[string]python.Format{}}
}

func functionName(operator string) string { return "field_" + strings.ReplaceAll(operator, "-", "_") }

func (f *functions) addPath(path string) (err error) {
	f.paths[path], err = jsonpath.Parse(path)
	return err
}

func (f *functions) addTest(operator string, value any) (err error) {
	f.tests[testKey{operator, literal(value)}], err = operators[operator].prepare(value)
	return err
}

// addFormats reports whether any text in the value needs formatting.
func (f *functions) addFormats(value any) (found bool, err error) {
	_, err = mapText(value, func(text string) (_ string, err error) {
		if strings.ContainsAny(text, "{}") {
			f.formats[text], err = python.ParseFormat(text)
			found = true
		}
		return text, err
	})
	return found, err
}

func (f *functions) builtins() []*topdown.Builtin {
	all := []*topdown.Builtin{
		builtin("rule.select", types.NewArray(nil, types.A), f.selectValues),
		builtin("rule.select_or_null", types.NewArray(nil, types.A), func(document, path any) (any, error) {
			values, err := f.selectValues(document, path)
			if list, _ := values.([]any); len(list) == 0 {
				values = []any{nil}
			}
			return values, err
		}),
		builtin("rule.format", types.A, f.format),
	}
	for name := range operators {
		all = append(all, builtin(functionName(name), types.B, func(field, value any) (any, error) {
			check := f.tests[testKey{name, literal(value)}]
			if check == nil {
				return nil, errors.New("the value changed when it was compiled")
			}
			return check(field)
		}))
	}
	return all
}

func (f *functions) selectValues(document, path any) (any, error) {
	return f.paths[fmt.Sprint(path)].Find(document)
}

// format fills in a request's value. A null field gives a warning instead, since
// the word None in a root device hint breaks the next deployment.
func (f *functions) format(given, data any) (any, error) {
	request, _ := given.(jsondoc.Object)
	value, err := mapText(request["value"], func(text string) (string, error) {
		if format, ok := f.formats[text]; ok {
			return format.Fill(data)
		}
		return text, nil
	})
	if null := new(python.NullError); errors.As(err, &null) {
		return jsondoc.Object{"kind": string(effect.Warn), "key": fmt.Sprintf("%s is not set, as %s", request["key"], null)}, nil
	}
	request = maps.Clone(request)
	request["value"] = value
	return request, err
}

// mapText returns a copy of a value with each text in it, keys too, passed through change.
func mapText(value any, change func(string) (string, error)) (_ any, err error) {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = mapText(item, change); err != nil {
				return nil, err
			}
		}
		return list, nil
	case jsondoc.Object:
		object := make(jsondoc.Object, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			changed, err := change(key)
			if err != nil {
				return nil, err
			}
			if object[changed], err = mapText(v[key], change); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

func builtin(name string, result types.Type, call func(a, b any) (any, error)) *topdown.Builtin {
	return &topdown.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: types.NewFunction(types.Args(types.A, types.A), result)},
		Func: func(at topdown.BuiltinContext, operands []*ast.Term, next func(*ast.Term) error) error {
			a, errA := sandbox.JSON(operands[0])
			b, errB := sandbox.JSON(operands[1])
			var value any
			err := errors.Join(errA, errB)
			if err == nil {
				value, err = call(a, b)
			}
			var term ast.Value
			if err == nil {
				term, err = ast.InterfaceToValue(value)
			}
			if err != nil {
				return topdown.Halt{Err: &topdown.Error{Code: topdown.BuiltinErr, Message: err.Error(), Location: at.Location}}
			}
			return next(ast.NewTerm(term))
		},
	}
}

package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"muster/internal/platform/jsondoc"
	"muster/policies/effect"
	"muster/policies/rules/jsonpath"
	"muster/policies/rules/python"
	"muster/policies/sandbox"
)

// functions are the built-ins that compiled rules call, for what Rego does otherwise
// than Python. Paths, patterns and formats are parsed once, as the rules are compiled.
type functions struct {
	paths   map[string]jsonpath.Path
	tests   map[testKey]preparedTest
	formats map[string]python.Format
}

type preparedTest struct {
	test
	unary bool
}

type testKey struct {
	operator string
	value    any
}

// keyOf stands a list or an object in by its JSON, as those cannot be keys.
func keyOf(operator string, value any) testKey {
	type encoded string
	switch value.(type) {
	case []any, jsondoc.Object:
		value = encoded(literal(value))
	}
	return testKey{operator, value}
}

func newFunctions() *functions {
	return &functions{map[string]jsonpath.Path{}, map[testKey]preparedTest{}, map[string]python.Format{}}
}

func (f *functions) addPath(path string) (err error) {
	f.paths[path], err = jsonpath.Parse(path)
	return err
}

// addTest returns the name by which the Rego asks for the test.
func (f *functions) addTest(operator string, inverted bool, value any) (name string, err error) {
	plain, err := operators[operator].prepare(value)
	name, check := operator, plain
	if inverted {
		name, check = "not "+operator, func(field any) (bool, error) {
			holds, err := plain(field)
			return !holds, err
		}
	}
	f.tests[keyOf(name, value)] = preparedTest{check, operators[operator].unary}
	return name, err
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

// quantifiers combine a test's results, by a condition's multiple. Each stops once
// it knows the answer, so that a later value cannot cause an error.
var quantifiers = map[string]func(values []any, check test) (bool, error){
	"any":   func(values []any, check test) (bool, error) { return until(true, values, check) },
	"all":   func(values []any, check test) (bool, error) { return until(false, values, check) },
	"first": func(values []any, check test) (bool, error) { return check(values[0]) },
}

func until(decisive bool, values []any, check test) (bool, error) {
	for _, value := range values {
		if holds, err := check(value); holds == decisive || err != nil {
			return holds, err
		}
	}
	return !decisive, nil
}

func (f *functions) builtins() []*topdown.Builtin {
	all := []*topdown.Builtin{builtin("rule.show", 2, f.show), builtin("rule.format", 2, f.format)}
	for name, quantify := range quantifiers {
		// As in rule.any(document, path, operator, value).
		all = append(all, builtin("rule."+name, 4, func(ctx context.Context, args []any) (any, error) {
			prepared, ok := f.tests[keyOf(args[2].(string), args[3])]
			if !ok {
				return nil, errors.New("the value changed when it was compiled")
			}
			values, err := f.find(ctx, args[0], args[1].(string))
			if len(values) == 0 && prepared.unary {
				values = []any{nil}
			}
			if err != nil || len(values) == 0 {
				return false, err
			}
			return quantify(values, prepared.test)
		}))
	}
	return all
}

// selections remembers, for one evaluation, what each path selects: many rules read the same field.
type selections map[selection][]any

type selection struct {
	document uintptr
	path     string
}

type selectionsKey struct{}

func withSelections(ctx context.Context) context.Context {
	return context.WithValue(ctx, selectionsKey{}, selections{})
}

func (f *functions) find(ctx context.Context, document any, path string) (values []any, err error) {
	known, _ := ctx.Value(selectionsKey{}).(selections)
	object, _ := document.(jsondoc.Object)
	key := selection{reflect.ValueOf(object).Pointer(), path}
	if values, ok := known[key]; ok {
		return values, nil
	}
	if values, err = f.paths[path].Find(document); err == nil {
		known[key] = values
	}
	return values, err
}

// show is rule.show(document, path): the first few values there, for a Miss.
func (f *functions) show(ctx context.Context, args []any) (any, error) {
	path := args[1].(string)
	values, err := f.find(ctx, args[0], path)
	shown := []any{}
	for _, value := range values[:min(len(values), briefItems)] {
		shown = append(shown, brief(path, value))
	}
	if len(values) > briefItems {
		shown = append(shown, fmt.Sprintf("%d more", len(values)-briefItems))
	}
	return shown, err
}

// format is rule.format(request, data), which fills in the request's value. A null field
// gives a warning instead, since the word None in a root device hint breaks the next deployment.
func (f *functions) format(_ context.Context, args []any) (any, error) {
	request, _ := args[0].(jsondoc.Object)
	value, err := mapText(request["value"], func(text string) (string, error) {
		if format, ok := f.formats[text]; ok {
			return format.Fill(args[1])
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

func builtin(name string, arity int, call func(ctx context.Context, args []any) (any, error)) *topdown.Builtin {
	return &topdown.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: types.NewFunction(slices.Repeat([]types.Type{types.A}, arity), types.A)},
		Func: func(at topdown.BuiltinContext, operands []*ast.Term, next func(*ast.Term) error) error {
			result, err := callWithTerms(at.Context, call, operands[:arity])
			if err != nil {
				return topdown.Halt{Err: &topdown.Error{Code: topdown.BuiltinErr, Message: err.Error(), Location: at.Location}}
			}
			return next(result)
		},
	}
}

// callWithTerms copies nothing of the input, which OPA holds unconverted.
func callWithTerms(ctx context.Context, call func(ctx context.Context, args []any) (any, error), operands []*ast.Term) (_ *ast.Term, err error) {
	args := make([]any, len(operands))
	for i, operand := range operands {
		if args[i], err = sandbox.JSON(operand); err != nil {
			return nil, err
		}
	}
	result, err := call(ctx, args)
	if err != nil {
		return nil, err
	}
	if truth, ok := result.(bool); ok {
		return ast.InternedTerm(truth), nil
	}
	value, err := ast.InterfaceToValue(result)
	return ast.NewTerm(value), err
}

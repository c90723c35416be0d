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

// functions are the built-ins that compiled rules call, for whatever Rego does differently
// from Python. Paths, patterns and formats are parsed once, as the rules are compiled.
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

// keyOf returns a test's map key. A list or an object cannot be part of one, so its JSON is used.
func keyOf(operator string, value any) testKey {
	type encoded string
	switch value.(type) {
	case []any, jsondoc.Object:
		value = encoded(literal(value))
	}
	return testKey{operator: operator, value: value}
}

func newFunctions() *functions {
	return &functions{
		paths:   map[string]jsonpath.Path{},
		tests:   map[testKey]preparedTest{},
		formats: map[string]python.Format{},
	}
}

func (f *functions) addPath(path string) (err error) {
	f.paths[path], err = jsonpath.Parse(path)
	return err
}

// addTest returns the name by which the Rego asks for the test.
func (f *functions) addTest(operator string, inverted bool, value any) (name string, err error) {
	uninverted, err := operators[operator].prepare(value)
	name = operator
	check := uninverted
	if inverted {
		name = "not " + operator
		check = func(field any) (bool, error) {
			holds, err := uninverted(field)
			return !holds, err
		}
	}
	f.tests[keyOf(name, value)] = preparedTest{test: check, unary: operators[operator].unary}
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

// quantifiers combine a test's results for a field with several values. A condition chooses one with
// its key "multiple". Each stops once it knows the answer, so that a later value cannot cause an error.
var quantifiers = map[string]func(values []any, check test) (bool, error){
	"any":   func(values []any, check test) (bool, error) { return checkUntil(true, values, check) },
	"all":   func(values []any, check test) (bool, error) { return checkUntil(false, values, check) },
	"first": func(values []any, check test) (bool, error) { return check(values[0]) },
}

// checkUntil returns stopAt as soon as a value gives that result, and the opposite if none does.
func checkUntil(stopAt bool, values []any, check test) (bool, error) {
	for _, value := range values {
		holds, err := check(value)
		if err != nil {
			return holds, err
		}
		if holds == stopAt {
			return stopAt, nil
		}
	}
	return !stopAt, nil
}

func (f *functions) builtins() []*topdown.Builtin {
	all := []*topdown.Builtin{builtin("rule.show", 2, f.show), builtin("rule.format", 2, f.format)}
	for name, quantify := range quantifiers {
		// As in rule.any(document, path, operator, value).
		all = append(all, builtin("rule."+name, 4, func(ctx context.Context, args []any) (any, error) {
			document := args[0]
			path := args[1].(string)
			operator := args[2].(string)
			value := args[3]
			prepared, ok := f.tests[keyOf(operator, value)]
			if !ok {
				return nil, errors.New("the value changed when it was compiled")
			}
			values, err := f.find(ctx, document, path)
			if err != nil {
				return false, err
			}
			if len(values) == 0 {
				if !prepared.unary {
					return false, nil
				}
				values = []any{nil}
			}
			return quantify(values, prepared.test)
		}))
	}
	return all
}

// pathCache remembers, for one evaluation, what each path selects: many rules read the same field.
type pathCache map[pathCacheKey][]any

type pathCacheKey struct {
	document uintptr
	path     string
}

type pathCacheContextKey struct{}

func withPathCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, pathCacheContextKey{}, pathCache{})
}

// find returns the values at a path, from the evaluation's cache if it has them.
func (f *functions) find(ctx context.Context, document any, path string) (values []any, err error) {
	cache, _ := ctx.Value(pathCacheContextKey{}).(pathCache)
	object, _ := document.(jsondoc.Object)
	// A map cannot be a key, so its address identifies the document.
	key := pathCacheKey{document: reflect.ValueOf(object).Pointer(), path: path}
	if values, ok := cache[key]; ok {
		return values, nil
	}
	values, err = f.paths[path].Find(document)
	if err == nil {
		cache[key] = values
	}
	return values, err
}

// show is rule.show(document, path): the first few values there, for a Miss.
func (f *functions) show(ctx context.Context, args []any) (any, error) {
	path := args[1].(string)
	values, err := f.find(ctx, args[0], path)
	shown := []any{}
	for _, value := range values[:min(len(values), maxShownItems)] {
		shown = append(shown, summarize(path, value))
	}
	if len(values) > maxShownItems {
		shown = append(shown, fmt.Sprintf("%d more", len(values)-maxShownItems))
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
	var null *python.NullError
	if errors.As(err, &null) {
		return jsondoc.Object{
			"kind": string(effect.Warn),
			"key":  fmt.Sprintf("%s is not set, as %s", request["key"], null),
		}, nil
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
			list[i], err = mapText(item, change)
			if err != nil {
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
			object[changed], err = mapText(v[key], change)
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

// builtin makes a Go function on JSON values callable from Rego.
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

// callWithTerms converts the operands to JSON values and the result back. That copies nothing
// of the input, which OPA holds unconverted.
func callWithTerms(ctx context.Context, call func(ctx context.Context, args []any) (any, error), operands []*ast.Term) (_ *ast.Term, err error) {
	args := make([]any, len(operands))
	for i, operand := range operands {
		args[i], err = sandbox.JSON(operand)
		if err != nil {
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

package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// AnyKey stands in a path for an index, or for a key that is computed.
const AnyKey = "[_]"

const (
	maxInputPaths = 5000
	maxAliasDepth = 32
)

// InputPath is a place at which a rule reads the input.
type InputPath struct {
	Keys []string // below input
	// Inherited is how many of the keys an alias stands for. They are written elsewhere.
	Inherited int
	File      string
	Line      int
}

// InputPaths lists what the rules read of the input, in the order of their files and lines. It follows variables and
// rules that stand for a part of the input or collect its items. It does not follow the arguments of functions.
func (p *Program) InputPaths() (paths []InputPath) {
	a := aliases{compiler: p.Compiler, rules: map[*ast.Rule]*alias{}}
	for _, module := range p.Compiler.Modules {
		ast.WalkRules(module, func(rule *ast.Rule) bool {
			if !strings.HasPrefix(rule.Head.Ref().String(), "test_") {
				paths = append(paths, a.pathsOf(rule)...)
			}
			return false // Each else is a rule of its own.
		})
	}
	compare := func(a, b InputPath) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), slices.Compare(a.Keys, b.Keys))
	}
	slices.SortFunc(paths, compare)
	paths = slices.CompactFunc(paths, func(a, b InputPath) bool { return compare(a, b) == 0 })
	return paths[:min(len(paths), maxInputPaths)]
}

// alias is the part of the input that a term stands for.
type alias struct {
	keys []string
	// collected counts the lists or sets that a policy has built around it.
	collected int
	inherited int
}

func (a *alias) equal(b *alias) bool {
	return a != nil && b != nil && a.collected == b.collected && slices.Equal(a.keys, b.keys)
}

// at returns the alias of what is below a, or nil if a is.
func (a *alias) at(keys ast.Ref) *alias {
	if a == nil {
		return nil
	}
	below := &alias{keys: slices.Clone(a.keys), collected: a.collected, inherited: len(a.keys)}
	for _, key := range keys {
		text, isText := key.Value.(ast.String)
		switch {
		case below.collected > 0:
			below.collected--
		case isText:
			below.keys = append(below.keys, string(text))
		default:
			below.keys = append(below.keys, AnyKey)
		}
	}
	return below
}

func (a *alias) inCollection() *alias {
	if a == nil {
		return nil
	}
	return &alias{keys: a.keys, collected: a.collected + 1}
}

// aliases resolves the terms of compiled rules. There every variable is declared once, and bound by a plain unification.
type aliases struct {
	compiler *ast.Compiler
	rules    map[*ast.Rule]*alias // what each gives, or nil
}

// bindings has the term that each of a rule's variables is first bound to.
type bindings map[ast.Var]*ast.Term

func bindingsOf(rule *ast.Rule) bindings {
	bound := bindings{}
	bind := func(variable, to *ast.Term) bool {
		name, isVariable := variable.Value.(ast.Var)
		isFree := isVariable && bound[name] == nil
		if isFree {
			bound[name] = to
		}
		return isFree
	}
	ast.WalkExprs(rule.Body, func(expr *ast.Expr) bool {
		if every, isEvery := expr.Terms.(*ast.Every); isEvery {
			bind(every.Value, ast.RefTerm(every.Domain, ast.Wildcard))
		}
		if expr.IsEquality() && !expr.Negated && len(expr.With) == 0 && !bind(expr.Operand(0), expr.Operand(1)) {
			bind(expr.Operand(1), expr.Operand(0))
		}
		return false
	})
	return bound
}

func (a aliases) pathsOf(rule *ast.Rule) (paths []InputPath) {
	bound := bindingsOf(rule)
	visit := func(term *ast.Term) bool {
		ref, isRef := term.Value.(ast.Ref)
		if !isRef {
			return false
		}
		read := a.ofRef(ref, bound, 0)
		if read != nil && len(read.keys) > read.inherited {
			place := cmp.Or(ref[len(ref)-1].Location, term.Location, rule.Location)
			paths = append(paths, InputPath{Keys: read.keys, Inherited: read.inherited, File: rule.Location.File, Line: place.Row})
		}
		return false
	}
	ast.WalkTerms(rule.Head, visit)
	ast.WalkTerms(rule.Body, visit)
	return paths
}

// of returns nil for a term that is not known to stand for a part of the input.
func (a aliases) of(term *ast.Term, bound bindings, depth int) *alias {
	if term == nil || depth > maxAliasDepth {
		return nil
	}
	switch value := term.Value.(type) {
	case ast.Var:
		if term.Equal(ast.InputRootDocument) {
			return &alias{}
		}
		return a.of(bound[value], bound, depth+1)
	case ast.Ref:
		return a.ofRef(value, bound, depth+1)
	case *ast.ArrayComprehension:
		return a.of(value.Term, bound, depth+1).inCollection()
	case *ast.SetComprehension:
		return a.of(value.Term, bound, depth+1).inCollection()
	}
	return nil
}

func (a aliases) ofRef(ref ast.Ref, bound bindings, depth int) *alias {
	if !ref.HasPrefix(ast.DefaultRootRef) {
		return a.of(ref[0], bound, depth).at(ref[1:])
	}
	for length := 2; length <= len(ref.ConstantPrefix()); length++ {
		if rules := a.compiler.GetRulesExact(ref[:length]); len(rules) > 0 {
			return a.ofRules(rules).at(ref[length:])
		}
	}
	return nil
}

// ofRules returns what all definitions of a rule agree on. A default stands in only when the input has nothing.
func (a aliases) ofRules(rules []*ast.Rule) (agreed *alias) {
	for _, first := range rules {
		for rule := first; rule != nil && !rule.Default; rule = rule.Else {
			given := a.ofRule(rule)
			if given == nil || agreed != nil && !agreed.equal(given) {
				return nil
			}
			agreed = given
		}
	}
	return agreed
}

func (a aliases) ofRule(rule *ast.Rule) *alias {
	given, isKnown := a.rules[rule]
	if isKnown {
		return given
	}
	switch {
	case len(rule.Head.Args) > 0 || !rule.Head.Ref().IsGround():
	case rule.Head.RuleKind() == ast.MultiValue:
		given = a.of(rule.Head.Key, bindingsOf(rule), 0).inCollection()
	default:
		given = a.of(rule.Head.Value, bindingsOf(rule), 0)
	}
	a.rules[rule] = given
	return given
}

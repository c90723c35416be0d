package sandbox

import "github.com/open-policy-agent/opa/v1/ast"

// Reads reports whether a query, or any rule that it can reach, may read a key of the input.
func (p *Program) Reads(q Query, key string) bool {
	reads := false
	seen := map[*ast.Rule]bool{}
	var visit func(ast.Ref) bool
	visit = func(ref ast.Ref) bool {
		switch {
		case ref.HasPrefix(ast.InputRootRef):
			// The whole input, or a key that is computed, may be any key.
			anyKey := len(ref) == 1 || !ref[1].IsGround()
			if anyKey || ref[1].Value.Compare(ast.String(key)) == 0 {
				reads = true
			}
		case ref.HasPrefix(ast.DefaultRootRef):
			for _, rule := range p.Compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{}) {
				if !seen[rule] {
					seen[rule] = true
					ast.WalkRefs(rule, visit)
				}
			}
		}
		return false
	}
	ast.WalkRefs(q.Body, visit)
	return reads
}

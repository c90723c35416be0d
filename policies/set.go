// Package policies judges an inspected node by Rego policies and JSON rules.
//
// Load compiles a directory of policies into a Set, whose Judge is a pure function
// from a node and its inventory to the node as it should be.
//
// An output is a Rego rule with a reserved name, such as fail or traits. Outputs and JSON rules
// produce requests, each for one message or one change to the node. An effect is a request as
// it is stored and shown; see package effect.
//
// Nothing here limits time or memory. The service uses this package through package isolated, which does.
package policies

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies/rules"
	"muster/policies/sandbox"
)

// Set is one revision of the policies, ready to judge. It is safe for concurrent use.
type Set struct {
	// TestsPassed counts the Rego tests that ran at load.
	TestsPassed int
	// Notices name what is odd but harmless, such as a constant that nothing uses.
	Notices []string

	program *sandbox.Program
	outputs []output
	checks  []check
	options Options
}

// Options are what a Set needs beside its files. Each may be left out.
type Options struct {
	Rules       *rules.Program       // the JSON rules
	IronicRules *rules.IronicProgram // those of the API and of the files together
	Revision    string               // defaults to the files' digest
	SecretsDir  string               // holds a file for each secret that an attribute may name
}

// Load reads, compiles and tests the policies in a directory; nil stands for none.
// What is wrong with them comes back as fault.Invalid, with file and line.
func Load(ctx context.Context, dir fs.FS) (*Set, error) {
	if dir == nil {
		return Compile(ctx, nil)
	}
	files, err := ReadFiles(dir)
	if err != nil {
		return nil, err
	}
	return Check(ctx, files)
}

// Check compiles the files and runs their tests.
func Check(ctx context.Context, files Files) (*Set, error) {
	data, err := files.data()
	if err != nil {
		return nil, err
	}
	if _, paths := jsondoc.WithoutExtremeNumbers(data); paths != nil {
		return nil, fault.Invalid.Errorf("data.%s is %s", paths[0], jsondoc.ExtremeNumber)
	}
	set, err := Compile(ctx, files)
	if err != nil {
		return nil, err
	}
	if err := set.checkLimits(ctx, data); err != nil {
		return nil, err
	}
	modules, err := sandbox.Parse(files.modules(true))
	if err != nil {
		return nil, err
	}
	if err := refuseOutputsInTests(modules); err != nil {
		return nil, err
	}
	if err := checkOutputShapes(modules); err != nil {
		return nil, err
	}
	set.TestsPassed, err = sandbox.Test(ctx, modules, data)
	if err != nil {
		return nil, err
	}
	return set, nil
}

// Compile is Check without the tests, for files that have passed them before.
func Compile(ctx context.Context, files Files) (*Set, error) {
	data, err := files.data()
	if err != nil {
		return nil, err
	}
	program, err := sandbox.Compile(ctx, sandbox.Source{Modules: files.modules(false), Data: data})
	if err != nil {
		return nil, err
	}
	set := &Set{program: program, checks: findChecks(program, data), options: Options{Revision: files.Digest()}}
	set.outputs, set.Notices, err = findOutputs(program.Compiler)
	if err != nil {
		return nil, err
	}
	return set, nil
}

// With returns the same policies under other options.
func (s *Set) With(options Options) *Set {
	other := *s
	other.options = options
	other.options.Revision = cmp.Or(options.Revision, s.options.Revision)
	return &other
}

// Revision names the version of the policies. It is empty when there are none.
func (s *Set) Revision() string { return s.options.Revision }

// Policies lists the packages that have outputs.
func (s *Set) Policies() []string {
	names := []string{}
	for _, out := range s.outputs {
		names = append(names, out.origin.Policy)
	}
	return slices.Compact(names) // the outputs are sorted by policy
}

// Reads returns the keys of the input that the policies may read.
func (s *Set) Reads() (map[string]bool, error) {
	if len(s.outputs) == 0 {
		return nil, nil
	}
	search, err := s.Search(policyRoot.String())
	return search.Reads, err
}

package isolated

import (
	"errors"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/effect"
	"muster/policies/rules"
	"muster/policies/sandbox"
)

// A request is two lines of JSON on an evaluator's standard input: its allowance, then its task.
// The reply is one line on its standard output. Both ends are the same binary, so none of this is public.

// allowance is what an evaluator may spend on one task.
type allowance struct {
	CPU    time.Duration
	Memory uint64 // bytes, the compiled sets included
	Sets   int    // how many compiled sets it may keep
}

type operation string

const (
	compile         operation = "compile"
	check           operation = "check"
	judge           operation = "judge"
	showInput       operation = "show input"
	listPaths       operation = "list paths"
	prepare         operation = "prepare"
	match           operation = "match"
	parseRule       operation = "parse rule"
	parseIronicRule operation = "parse Ironic's rule"
)

// task has only the fields that its operation needs.
type task struct {
	Operation operation
	SetKey    string  `json:",omitzero"`
	Source    *Source `json:",omitzero"`

	Input      policies.Input `json:",omitzero"`
	Legacy     jsondoc.Object `json:",omitzero"`
	SecretsDir string         `json:",omitzero"`
	Expression string         `json:",omitzero"`

	RuleBody     []byte     `json:",omitzero"`
	RuleDefaults rules.Rule `json:",omitzero"`
}

// resource is something that an evaluator can run out of.
type resource string

const (
	cpu    resource = "CPU"
	memory resource = "memory"
)

type reply struct {
	Summary    Summary             `json:",omitzero"`
	Reads      map[string]bool     `json:",omitzero"` // the keys of the input that the policies or the search may read
	Judgement  policies.Judgement  `json:",omitzero"`
	Input      jsondoc.Object      `json:",omitzero"`
	Paths      []sandbox.InputPath `json:",omitzero"`
	Solutions  []jsondoc.Object    `json:",omitzero"`
	Rule       rules.Rule          `json:",omitzero"`
	IronicRule rules.IronicRule    `json:",omitzero"`

	NeedsSource bool          `json:",omitzero"` // the evaluator has not compiled the set
	Exhausted   resource      `json:",omitzero"` // the evaluator has given up, and exits
	Origin      effect.Origin `json:",omitzero"` // what it was evaluating when it failed
	Error       string        `json:",omitzero"`
	ErrorKind   fault.Kind    `json:",omitzero"`
}

func (r reply) err() error {
	if r.ErrorKind == "" {
		return nil
	}
	return r.ErrorKind.Wrap(errors.New(r.Error))
}

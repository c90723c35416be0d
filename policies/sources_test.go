package policies_test

import (
	"slices"
	"testing"

	"muster/internal/run"
	"muster/policies"
)

// runs judges one node again and again, as successive inspections do.
type runs struct {
	t    *testing.T
	next policies.Input
}

func (r *runs) from(source run.Source, files policies.Files) policies.Judgement {
	r.t.Helper()
	r.next.Source = source
	v := judge(r.t, load(r.t, files), r.next)
	same(r.t, v.Failures, nil)
	r.next = again(r.t, r.next, v)
	return v
}

var asksNothing = policy(`warn contains "never" if false`)

func TestPoliciesSeeTheSource(t *testing.T) {
	r := runs{t: t, next: used(t)}
	for source, want := range map[run.Source]any{"": "ramdisk", run.FromRamdisk: "ramdisk", run.FromBMC: "bmc"} {
		same(t, r.from(source, policy(`attributes["/extra/source"] := input.source`)).Node.Extra["source"], want)
	}
}

func TestOnlyTheSourceThatAskedForAnEffectUndoesIt(t *testing.T) {
	for _, order := range [][2]run.Source{{run.FromRamdisk, run.FromBMC}, {run.FromBMC, run.FromRamdisk}} {
		asker, other := order[0], order[1]
		r := runs{t: t, next: used(t)}
		before := r.next.Node.Document()
		set := r.from(asker, everyOutput).Node.Document()
		for range 2 {
			left := r.from(other, asksNothing)
			same(t, left.Node.Document(), set)
			same(t, steps(left), nil)
		}
		undone := r.from(asker, asksNothing)
		same(t, undone.Node.Document(), before)
		same(t, len(undone.Owned), 0)
	}
}

func TestAnEffectPassesToTheSourceThatAsksForItAgain(t *testing.T) {
	r := runs{t: t, next: used(t)}
	before := r.next.Node.Document()
	set := r.from(run.FromBMC, everyOutput).Node.Document()
	same(t, r.from(run.FromRamdisk, everyOutput).Node.Document(), set)
	// The BMC need never be read again for a trait to go with its hardware.
	same(t, r.from(run.FromRamdisk, asksNothing).Node.Document(), before)
}

func TestAnEditOutlivesTheOtherSourcesRun(t *testing.T) {
	r := runs{t: t, next: used(t)}
	r.from(run.FromRamdisk, everyOutput)
	r.next.Node.Extra["owner"] = "edited"
	same[any](t, r.from(run.FromBMC, asksNothing).Node.Extra["owner"], "edited")
	same[any](t, r.from(run.FromRamdisk, asksNothing).Node.Extra["owner"], "edited")
}

func TestKeptPropertiesAreNeitherSetNorUndone(t *testing.T) {
	r := runs{t: t, next: used(t)}
	before := r.next.Node.Clone().Properties
	set := r.from(run.FromBMC, policy(`capabilities["profile"] := "compute"`, `attributes["/properties/vendor"] := "acme"`)).Node.Properties

	r.next.KeepProperties = true
	kept := r.from(run.FromBMC, policy(`capabilities["profile"] := "gpu"`, `appends["properties/list"] contains 1`, `traits contains "CUSTOM_A"`))
	same(t, kept.Node.Properties, set)
	same(t, slices.Sorted(slices.Values(steps(kept))), []string{
		`changed trait CUSTOM_A by policy muster.p (p.rego:4)`,
		`withheld /properties/list += 1 by policy muster.p (p.rego:3)`,
		`withheld capability profile = "gpu" by policy muster.p (p.rego:2)`,
	})

	r.next.KeepProperties = false
	same(t, r.from(run.FromBMC, asksNothing).Node.Properties, before)
}

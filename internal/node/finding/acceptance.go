package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
)

// Acceptance says that somebody will live with a finding. It then no longer counts for the verdict.
type Acceptance struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Mark returns the findings in order, each with its ID and any acceptance. It is never nil.
func Mark(findings []Finding, accepted map[string]Acceptance) []Finding {
	marked := append([]Finding{}, findings...)
	slices.SortFunc(marked, Compare)
	// A policy may say the same of both of a node's inventories.
	marked = slices.CompactFunc(marked, func(a, b Finding) bool { return a.Kind == Policy && a == b })
	seen := map[string]int{}
	for i := range marked {
		f := &marked[i]
		identity := f.identity()
		// Accepting one missing disk must not accept a second one like it.
		seen[identity]++
		sum := sha256.Sum256(fmt.Append(nil, identity, seen[identity]))
		f.ID = hex.EncodeToString(sum[:5])
		f.Accepted = nil
		if acceptance, isAccepted := accepted[f.ID]; isAccepted {
			f.Accepted = &acceptance
		}
	}
	return marked
}

// identity is the same for as long as the same is found of the same part, whatever the kernel calls that.
func (f Finding) identity() string {
	expected := ""
	if f.Kind == Hardware {
		expected = f.Expected // Only that tells one missing part from another.
	}
	part := cmp.Or(f.Serial, f.Slot, f.Path, f.Part)
	return fmt.Sprintf("%q", []string{string(f.Kind), string(f.Check), part, expected, f.Found})
}

// Choice picks findings of a node by their IDs, kinds or checks. An empty one picks them all.
type Choice []string

// Picks reports whether a finding is among the chosen ones.
func (c Choice) Picks(f Finding) bool {
	return len(c) == 0 || slices.ContainsFunc(c, f.isNamed)
}

func (f Finding) isNamed(word string) bool {
	word = strings.ToLower(word)
	return word == f.ID || word == string(f.Kind) || word == string(f.Check)
}

// check refuses a choice that picks nothing, as what is found may have changed since the operator looked.
func (c Choice) check(findings []Finding) error {
	if len(c) == 0 || slices.ContainsFunc(findings, c.Picks) {
		return nil
	}
	return fault.NotFound.Errorf("it has no finding whose ID, kind or check is %.200s; `muster report` lists those that it has", strings.Join(c, " or "))
}

// Accept returns the record with the chosen findings accepted, and those that were not before.
func (r Record) Accept(choice Choice, acceptance Acceptance) (Record, []Finding, error) {
	return r.edit(choice, func(f Finding, accepted map[string]Acceptance) bool {
		if f.Accepted != nil {
			return false
		}
		accepted[f.ID] = acceptance
		return true
	})
}

// Withdraw returns the record without the acceptances of the chosen findings, and those that had one.
func (r Record) Withdraw(choice Choice) (Record, []Finding, error) {
	return r.edit(choice, func(f Finding, accepted map[string]Acceptance) bool {
		delete(accepted, f.ID)
		return f.Accepted != nil
	})
}

func (r Record) edit(choice Choice, change func(Finding, map[string]Acceptance) (changed bool)) (Record, []Finding, error) {
	findings := r.Findings()
	if err := choice.check(findings); err != nil {
		return r, nil, err
	}
	accepted := map[string]Acceptance{}
	maps.Copy(accepted, r.Accepted)
	changed := map[string]bool{}
	for _, f := range findings {
		changed[f.ID] = choice.Picks(f) && change(f, accepted)
	}
	r.Accepted = accepted
	return r, slices.DeleteFunc(r.Findings(), func(f Finding) bool { return !changed[f.ID] }), nil
}

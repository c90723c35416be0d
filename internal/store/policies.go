package store

import (
	"context"
	"encoding/json"

	"muster/internal/run"
)

// PolicyState says which policies and rules are in force, and what was last found at the policies' source.
type PolicyState struct {
	ID           int      `db:"id"`
	RulesVersion int64    `db:"rules_version"` // rises with each change to the rules
	Revision     string   `db:"revision"`      // in force; empty if none is
	AcceptedAt   run.Time `db:"accepted_at"`

	Source    string   `db:"source"`
	Seen      string   `db:"seen"`  // the revision at the source; empty if it could not be read
	Error     string   `db:"error"` // why that one is not in force
	CheckedAt run.Time `db:"checked_at"`
}

var selectPolicyState = selectFrom("policy_state", PolicyState{})

// PolicyState returns the one state.
func (s *Store) PolicyState(ctx context.Context) (state PolicyState, err error) {
	err = s.get(ctx, &state, selectPolicyState)
	return state, err
}

// UpdatePolicyState changes the state under a lock. If change puts another revision in force, files are its files.
func (s *Store) UpdatePolicyState(ctx context.Context, files map[string]string, change func(*PolicyState)) error {
	return s.Atomically(ctx, func(tx *Store) error {
		var before PolicyState
		if err := tx.get(ctx, &before, selectPolicyState+tx.forUpdate()); err != nil {
			return err
		}
		after := before
		change(&after)
		if err := tx.update(ctx, "policy_state", before, after); err != nil {
			return err
		}
		if after.Revision == before.Revision {
			return nil
		}
		text, err := json.Marshal(files)
		if err != nil {
			return err
		}
		return tx.do(ctx, "UPDATE policy_files SET revision = ?, files = ?", after.Revision, string(text))
	})
}

// PolicyFiles returns the revision in force, with its files by name.
func (s *Store) PolicyFiles(ctx context.Context) (revision string, files map[string]string, err error) {
	var row struct{ Revision, Files string }
	if err := s.get(ctx, &row, "SELECT revision, files FROM policy_files"); err != nil {
		return "", nil, err
	}
	err = json.Unmarshal([]byte(row.Files), &files)
	return row.Revision, files, err
}

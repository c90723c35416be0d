package store

import (
	"bytes"
	"context"
	"encoding/json"

	"muster/internal/platform/fault"
)

// AddInspectionRule stores a new rule of Ironic's dialect, after all others.
func (s *Store) AddInspectionRule(ctx context.Context, uuid string, rule any) error {
	sealed, err := s.seal(rule)
	if err != nil {
		return err
	}
	return s.changeRules(ctx, "inspection rule "+uuid+" added", fault.Conflict.Errorf("an inspection rule with the UUID %s already exists", uuid),
		"INSERT INTO inspection_rules (uuid, position, document) VALUES (?, (SELECT rules_version FROM policy_state), ?) ON CONFLICT DO NOTHING", uuid, sealed)
}

// ReplaceInspectionRule overwrites a rule, unless it no longer is as the caller read it.
func (s *Store) ReplaceInspectionRule(ctx context.Context, uuid string, asRead, rule any) error {
	sealed, err := s.seal(rule)
	if err != nil {
		return err
	}
	expected, err := json.Marshal(asRead)
	if err != nil {
		return err
	}
	return s.Atomically(ctx, func(tx *Store) error {
		var version int64 // Every change of a rule takes this row's lock first.
		if err := tx.get(ctx, &version, "SELECT rules_version FROM policy_state"+tx.forUpdate()); err != nil {
			return err
		}
		var stored json.RawMessage
		if err := tx.InspectionRule(ctx, uuid, &stored); err != nil {
			return err
		}
		if !bytes.Equal(stored, expected) {
			return fault.Conflict.Errorf("inspection rule %s was changed by another request; try again", uuid)
		}
		return tx.changeRules(ctx, "inspection rule "+uuid+" changed", noRule(uuid), "UPDATE inspection_rules SET document = ? WHERE uuid = ?", sealed, uuid)
	})
}

// DeleteInspectionRule removes one.
func (s *Store) DeleteInspectionRule(ctx context.Context, uuid string) error {
	return s.changeRules(ctx, "inspection rule "+uuid+" deleted", noRule(uuid), "DELETE FROM inspection_rules WHERE uuid = ?", uuid)
}

// InspectionRule reads one.
func (s *Store) InspectionRule(ctx context.Context, uuid string, into any) error {
	return s.ruleIn(ctx, "inspection_rules", uuid, into)
}

// InspectionRules returns them all, oldest first.
func (s *Store) InspectionRules(ctx context.Context) ([]json.RawMessage, error) {
	return s.rulesIn(ctx, "inspection_rules")
}

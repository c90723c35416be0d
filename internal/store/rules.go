package store

import (
	"bytes"
	"context"
	"encoding/json"

	"muster/internal/platform/fault"
)

// AddRule stores a new rule, after all others.
func (s *Store) AddRule(ctx context.Context, uuid string, rule any) error {
	sealed, err := s.seal(rule)
	if err != nil {
		return err
	}
	return s.changeRules(ctx, "rule "+uuid+" added", fault.Conflict.Errorf("a rule with the UUID %s already exists", uuid),
		"INSERT INTO rules (uuid, position, document) VALUES (?, (SELECT rules_version FROM policy_state), ?) ON CONFLICT DO NOTHING", uuid, sealed)
}

// ReplaceRule overwrites a rule, which keeps its place in the order.
func (s *Store) ReplaceRule(ctx context.Context, uuid string, rule any) error {
	sealed, err := s.seal(rule)
	if err != nil {
		return err
	}
	document, err := json.Marshal(rule)
	if err != nil {
		return err
	}
	var stored json.RawMessage
	if s.Rule(ctx, uuid, &stored) == nil && bytes.Equal(stored, document) {
		return nil // The audit trail must not claim a change.
	}
	return s.changeRules(ctx, "rule "+uuid+" replaced", noRule(uuid), "UPDATE rules SET document = ? WHERE uuid = ?", sealed, uuid)
}

// DeleteRule removes one rule.
func (s *Store) DeleteRule(ctx context.Context, uuid string) error {
	return s.changeRules(ctx, "rule "+uuid+" deleted", noRule(uuid), "DELETE FROM rules WHERE uuid = ?", uuid)
}

// DeleteRules removes every rule.
func (s *Store) DeleteRules(ctx context.Context) error {
	return s.changeRules(ctx, "all rules deleted", nil, "DELETE FROM rules")
}

// changeRules runs a statement under a new version, and returns ifNoRow if it changed nothing.
// What is for the audit trail, and has nothing of a rule's content, which may hold a password.
func (s *Store) changeRules(ctx context.Context, what string, ifNoRow error, statement string, args ...any) error {
	return s.Atomically(ctx, func(tx *Store) error {
		if err := tx.do(ctx, "UPDATE policy_state SET rules_version = rules_version + 1"); err != nil {
			return err
		}
		changed, err := tx.exec(ctx, statement, args...)
		if err != nil {
			return err
		}
		if changed == 0 {
			return ifNoRow
		}
		tx.notes.add("%s", what)
		return nil
	})
}

func noRule(uuid string) error { return fault.NotFound.Errorf("rule %s was not found", uuid) }

// Rule reads one rule.
func (s *Store) Rule(ctx context.Context, uuid string, into any) error {
	return s.ruleIn(ctx, "rules", uuid, into)
}

func (s *Store) ruleIn(ctx context.Context, table, uuid string, into any) error {
	var sealed string
	if err := s.get(ctx, &sealed, "SELECT document FROM "+table+" WHERE uuid = ?", uuid); err != nil {
		return missing(err, "%w", noRule(uuid))
	}
	return s.unseal(sealed, into)
}

// Rules returns every rule, oldest first.
func (s *Store) Rules(ctx context.Context) ([]json.RawMessage, error) {
	return s.rulesIn(ctx, "rules")
}

func (s *Store) rulesIn(ctx context.Context, table string) ([]json.RawMessage, error) {
	var sealed []string
	if err := s.list(ctx, &sealed, "SELECT document FROM "+table+" ORDER BY position"); err != nil {
		return nil, err
	}
	rules := make([]json.RawMessage, len(sealed))
	for i := range sealed {
		if err := s.unseal(sealed[i], &rules[i]); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

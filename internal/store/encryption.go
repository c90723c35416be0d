package store

import (
	"context"
	"encoding/json"
	"fmt"

	"muster/internal/platform/jsondoc"
)

// sealedColumn is a column that holds encrypted data, with its table's primary key.
type sealedColumn struct{ table, key, name string }

var sealedColumns = []sealedColumn{
	{table: "nodes", key: "uuid", name: "secrets"},
	{table: "results", key: "run_id", name: "plan"},
	{table: "results", key: "run_id", name: "effects"},
	{table: "rules", key: "uuid", name: "document"},
	{table: "inspection_rules", key: "uuid", name: "document"},
}

// seal encrypts a value as JSON. List each column that holds the result in sealedColumns.
func (s *Store) seal(value any) (string, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.keys.Seal(plain), nil
}

func (s *Store) unseal(sealed string, into any) error {
	plain, err := s.keys.Open(sealed)
	if err != nil {
		return err
	}
	return jsondoc.Decode(plain, into)
}

// Rekey encrypts again, under the current key, all that an older key sealed. It
// returns the number of values, and is safe while the service runs.
func (s *Store) Rekey(ctx context.Context) (int, error) {
	total := 0
	for _, column := range sealedColumns {
		count, err := s.rekeyColumn(ctx, column)
		total += count
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (s *Store) rekeyColumn(ctx context.Context, c sealedColumn) (count int, err error) {
	selectStale := fmt.Sprintf("SELECT %s AS id, %s AS sealed FROM %s WHERE %[2]s NOT LIKE ? AND %[1]s > ? ORDER BY %[1]s LIMIT 500", c.key, c.name, c.table)
	update := fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s = ? AND %[2]s = ?", c.table, c.name, c.key)
	lastID := ""
	for {
		var rows []struct{ ID, Sealed string }
		if err := s.list(ctx, &rows, selectStale, s.keys.Prefix()+"%", lastID); err != nil {
			return count, err
		}
		if len(rows) == 0 {
			return count, nil
		}
		for _, row := range rows {
			plain, err := s.keys.Open(row.Sealed)
			if err != nil {
				return count, err
			}
			if err := s.do(ctx, update, s.keys.Seal(plain), row.ID, row.Sealed); err != nil {
				return count, err
			}
			count++
			lastID = row.ID
		}
	}
}

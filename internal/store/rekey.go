package store

import (
	"context"
	"fmt"
)

// sealedColumns lists every column that holds encrypted data.
var sealedColumns = []struct{ table, key, column string }{
	{"nodes", "uuid", "secrets"},
	{"results", "run_id", "plan"},
	{"results", "run_id", "effects"},
	{"rules", "uuid", "document"},
}

// Rekey encrypts again, under the current key, all that an older key sealed. It
// returns the number of values, and is safe while the service runs.
func (s *Store) Rekey(ctx context.Context) (int, error) {
	total := 0
	for _, c := range sealedColumns {
		stale := fmt.Sprintf("SELECT %s AS id, %s AS sealed FROM %s WHERE %[2]s NOT LIKE ? AND %[1]s > ? ORDER BY %[1]s LIMIT 500", c.key, c.column, c.table)
		update := fmt.Sprintf("UPDATE %s SET %s = ? WHERE %s = ? AND %[2]s = ?", c.table, c.column, c.key)
		for after := ""; ; {
			var rows []struct{ ID, Sealed string }
			if err := s.list(ctx, &rows, stale, s.keys.Prefix()+"%", after); err != nil {
				return total, err
			}
			if len(rows) == 0 {
				break
			}
			for _, row := range rows {
				plain, err := s.keys.Open(row.Sealed)
				if err == nil {
					err = s.do(ctx, update, s.keys.Seal(plain), row.ID, row.Sealed)
				}
				if err != nil {
					return total, err
				}
				total, after = total+1, row.ID
			}
		}
	}
	return total, nil
}

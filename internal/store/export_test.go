package store

import "context"

// PoolSize is how many connections a store has to PostgreSQL.
var PoolSize = postgresConnections()

// CountPrepared counts the prepared statements of one of the connections.
func (s *Store) CountPrepared(ctx context.Context) (count int, err error) {
	err = s.get(ctx, &count, "SELECT COUNT(*) FROM pg_prepared_statements")
	return count, err
}

// UnindexSummaries leaves the database without terms, and its upgrade incomplete.
func (s *Store) UnindexSummaries(ctx context.Context) error {
	s.upgraded.Store(false)
	if err := s.do(ctx, "DELETE FROM summary_terms"); err != nil {
		return err
	}
	return s.do(ctx, "UPDATE "+requiredTable+" SET version_id = ? WHERE version_id >= ?", termsSchema-1, termsSchema)
}

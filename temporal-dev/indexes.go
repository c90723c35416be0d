package temporaldev

import "github.com/jmoiron/sqlx"

// dropUnusedIndexes leaves the search index with the SQL indexes for the Web UI's list and for filters by ID, type,
// status and keyword. Each change to a workflow would rewrite about 45 more. A filter on another field still works, by a scan.
func dropUnusedIndexes(visibility *sqlx.DB) error {
	var unused []string
	err := visibility.Select(&unused, `SELECT name FROM sqlite_schema
		WHERE type = 'index' AND tbl_name = 'executions_visibility' AND name GLOB 'by_*' AND name NOT GLOB 'by_keyword_*'
		AND name NOT IN ('by_workflow_id', 'by_workflow_type', 'by_status', 'by_temporal_namespace_division')`)
	if err != nil {
		return err
	}
	for _, name := range unused {
		if _, err := visibility.Exec("DROP INDEX " + name); err != nil {
			return err
		}
	}
	return nil
}

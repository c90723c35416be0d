-- +goose Up

-- What a run's workflow can be found by in Temporal. A run with neither a rack nor a batch has no row.
CREATE TABLE run_labels (
    run_id   TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    rack     TEXT NOT NULL DEFAULT '',
    batch_id TEXT NOT NULL DEFAULT ''
);

-- +goose Up

-- What fleet questions need of each node's newest report that the hooks passed.
CREATE TABLE facts (
    node_uuid  TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
    started_at BIGINT NOT NULL,
    document   TEXT NOT NULL
);

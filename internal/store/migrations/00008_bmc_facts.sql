-- +goose Up

-- As the table facts, for the newest report that was read from each node's BMC.
CREATE TABLE bmc_facts (
    node_uuid  TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
    started_at BIGINT NOT NULL,
    document   TEXT NOT NULL
);

-- +goose Up

-- Start requests that are waiting for Ironic, and so have no run yet.
CREATE TABLE announced_starts (
    node_uuid TEXT PRIMARY KEY,
    at        BIGINT NOT NULL
);

-- The processed data of a run that ironic-inspector made, as it showed it.
CREATE TABLE imported_data (
    run_id   TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    document BYTEA NOT NULL
);

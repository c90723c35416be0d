-- +goose Up

-- A node's place on one network. The row is committed before Neutron is asked for
-- anything, and outlives the node, so that no port is ever lost sight of.
CREATE TABLE attachments (
    id          TEXT PRIMARY KEY,
    node_uuid   TEXT NOT NULL,
    run_id      TEXT NOT NULL,
    network     TEXT NOT NULL,
    vifs        TEXT NOT NULL,
    released_at BIGINT NOT NULL,
    cleared     BOOLEAN NOT NULL
);
CREATE INDEX attachments_by_node ON attachments (node_uuid);
CREATE UNIQUE INDEX attachments_held ON attachments (node_uuid) WHERE released_at = 0;

CREATE TABLE network_changes (
    id            TEXT PRIMARY KEY,
    node_uuid     TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    run_id        TEXT NOT NULL,
    action        TEXT NOT NULL,
    attachment_id TEXT NOT NULL,
    resume_state  TEXT NOT NULL,
    detail        TEXT NOT NULL,
    error         TEXT NOT NULL,
    started_at    BIGINT NOT NULL,
    finished_at   BIGINT NOT NULL
);
CREATE INDEX network_changes_by_node ON network_changes (node_uuid, started_at);

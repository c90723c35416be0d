-- +goose Up

-- Nodes that have runs here, and that Ironic has not shown since a time.
CREATE TABLE missing_nodes (
    node_uuid TEXT PRIMARY KEY,
    since     BIGINT NOT NULL
);

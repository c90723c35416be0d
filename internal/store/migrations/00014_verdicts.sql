-- +goose Up

-- What stands against each node, from which the verdict in its summary follows, and its hardware as last measured.
CREATE TABLE findings (
    node_uuid TEXT PRIMARY KEY REFERENCES summaries ON DELETE CASCADE,
    run_id    TEXT NOT NULL, -- that last wrote the hardware
    asked     TEXT NOT NULL, -- a digest of what that hardware was judged against
    record    TEXT NOT NULL,
    hardware  TEXT NOT NULL
);

-- The MACs that the last import gave each node, with spaces between them. Its ports may since have changed.
CREATE TABLE sheet_macs (
    node_uuid TEXT PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    macs      TEXT NOT NULL
);

-- +goose Up

-- The tests that a run asks for, and how far its machine has got.
CREATE TABLE run_tests (
    run_id   TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    tests    TEXT NOT NULL,
    seconds  INTEGER NOT NULL,
    began_at BIGINT NOT NULL,
    digest   TEXT NOT NULL,
    test     TEXT NOT NULL,
    percent  INTEGER NOT NULL
);

-- What stands of each node's health. Every run that the hooks pass writes it anew.
CREATE TABLE health (
    node_uuid  TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
    started_at BIGINT NOT NULL,
    document   TEXT NOT NULL
);

-- The speeds in those documents, by what like parts have in common.
CREATE TABLE speeds (
    node_uuid  TEXT NOT NULL REFERENCES health ON DELETE CASCADE,
    like_parts TEXT NOT NULL,
    value      DOUBLE PRECISION NOT NULL
);
CREATE INDEX speeds_by_node ON speeds (node_uuid);
CREATE INDEX speeds_by_like_parts ON speeds (like_parts);

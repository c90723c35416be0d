-- +goose Up

-- An entry has a row for each of its nodes, or one row if it has none, so most entries cost one insert. The columns
-- from at to node_count are filled in only at position 0. An id begins with the time, and so orders the entries.
CREATE TABLE audit (
    id            TEXT NOT NULL,
    position      INTEGER NOT NULL,
    node_uuid     TEXT NOT NULL,
    node_name     TEXT NOT NULL,
    node_what     TEXT NOT NULL,
    at            BIGINT NOT NULL DEFAULT 0,
    user_name     TEXT NOT NULL DEFAULT '',
    auth          TEXT NOT NULL DEFAULT '',
    user_id       TEXT NOT NULL DEFAULT '',
    project       TEXT NOT NULL DEFAULT '',
    project_id    TEXT NOT NULL DEFAULT '',
    from_address  TEXT NOT NULL DEFAULT '',
    forwarded_for TEXT NOT NULL DEFAULT '',
    request       TEXT NOT NULL DEFAULT '',
    outcome       TEXT NOT NULL DEFAULT '',
    what          TEXT NOT NULL DEFAULT '',
    node_count    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (id, position)
);
CREATE INDEX audit_entries ON audit (id) WHERE position = 0;
CREATE INDEX audit_by_node ON audit (node_uuid, id);
CREATE INDEX audit_by_name ON audit (node_name, node_uuid);

-- One schema serves SQLite and PostgreSQL. Times are microseconds since 1970, and 0
-- is "not yet". Unset text is '', so that sorting and paging need no NULL cases.

-- +goose Up

-- The built-in registry. The columns before "document" repeat fields of it, for filters.
CREATE TABLE nodes (
    uuid            TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    driver          TEXT NOT NULL,
    provision_state TEXT NOT NULL,
    power_state     TEXT NOT NULL,
    maintenance     BOOLEAN NOT NULL,
    auto_discovered BOOLEAN NOT NULL,
    retired         BOOLEAN NOT NULL,
    instance_uuid   TEXT NOT NULL,
    chassis_uuid    TEXT NOT NULL,
    resource_class  TEXT NOT NULL,
    conductor_group TEXT NOT NULL,
    owner           TEXT NOT NULL,
    lessee          TEXT NOT NULL,
    shard           TEXT NOT NULL,
    description     TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL,
    document        TEXT NOT NULL,
    secrets         TEXT NOT NULL -- driver_info and instance_info, encrypted
);
CREATE UNIQUE INDEX nodes_by_name ON nodes (name) WHERE name <> '';
CREATE INDEX nodes_by_age ON nodes (created_at, uuid);

CREATE TABLE ports (
    uuid        TEXT PRIMARY KEY,
    node_uuid   TEXT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    address     TEXT NOT NULL UNIQUE,
    pxe_enabled BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL,
    document    TEXT NOT NULL
);
CREATE INDEX ports_by_node ON ports (node_uuid);
CREATE INDEX ports_by_age ON ports (created_at, uuid);

-- Background work on a node other than inspection. A row is the node's lock.
CREATE TABLE operations (
    id        TEXT PRIMARY KEY,
    node_uuid TEXT NOT NULL UNIQUE REFERENCES nodes ON DELETE CASCADE,
    workflow  TEXT NOT NULL,
    argument  TEXT NOT NULL,
    delivered BOOLEAN NOT NULL
);

-- What follows does not refer to nodes, which may live in Ironic.
CREATE TABLE runs (
    id            TEXT PRIMARY KEY,
    node_uuid     TEXT NOT NULL,
    node_name     TEXT NOT NULL,
    kind          TEXT NOT NULL,
    latest        BOOLEAN NOT NULL,
    state         TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    error         TEXT NOT NULL,
    manage_boot   BOOLEAN NOT NULL,
    by_verb       BOOLEAN NOT NULL,
    left_on       BOOLEAN NOT NULL,
    started_at    BIGINT NOT NULL,
    booted_at     BIGINT NOT NULL,
    waiting_at    BIGINT NOT NULL,
    deadline      BIGINT NOT NULL,
    reported_at   BIGINT NOT NULL,
    finished_at   BIGINT NOT NULL,
    report_id     TEXT NOT NULL,
    report_digest TEXT NOT NULL,
    discovery_key TEXT NOT NULL,
    processed     BOOLEAN NOT NULL,
    applied       BOOLEAN NOT NULL,
    accepted      BOOLEAN NOT NULL,
    current_data  BOOLEAN NOT NULL,
    news          INTEGER NOT NULL,
    delivered     INTEGER NOT NULL
);
CREATE UNIQUE INDEX runs_latest ON runs (node_uuid) WHERE latest;
CREATE UNIQUE INDEX runs_current_data ON runs (node_uuid) WHERE current_data;
CREATE UNIQUE INDEX runs_by_discovery ON runs (discovery_key) WHERE discovery_key <> '';
CREATE INDEX runs_by_node ON runs (node_uuid, started_at);
CREATE INDEX runs_by_age ON runs (started_at, node_uuid) WHERE latest;
CREATE INDEX runs_by_digest ON runs (report_digest) WHERE latest;
CREATE INDEX runs_open ON runs (id) WHERE finished_at = 0;

CREATE TABLE lookup_keys (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind   TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (run_id, value)
);
CREATE INDEX lookup_keys_by_value ON lookup_keys (value);

-- A report is never changed. A reapply shares the report of the run it repeats.
CREATE TABLE reports (
    id        TEXT PRIMARY KEY,
    node_uuid TEXT NOT NULL,
    size      BIGINT NOT NULL,
    body      BYTEA NOT NULL,
    logs      BYTEA
);
CREATE INDEX reports_by_node ON reports (node_uuid);

CREATE TABLE results (
    run_id      TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    revision    TEXT NOT NULL,
    failure     TEXT NOT NULL,
    plan        TEXT NOT NULL, -- encrypted
    effects     TEXT NOT NULL, -- encrypted
    trace       TEXT NOT NULL,
    plugin_data TEXT NOT NULL
);

CREATE TABLE events (
    run_id  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    at      BIGINT NOT NULL,
    level   TEXT NOT NULL,
    step    TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id, at);

CREATE TABLE refused_reports (
    at       BIGINT NOT NULL,
    document TEXT NOT NULL
);
CREATE INDEX refused_reports_by_age ON refused_reports (at);

CREATE TABLE power_on_slot (
    last_turn     BIGINT NOT NULL,
    last_power_on BIGINT NOT NULL
);
INSERT INTO power_on_slot VALUES (0, 0);

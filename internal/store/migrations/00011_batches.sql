-- +goose Up

-- As in runs, version rises with each change that Temporal must be told of, and delivered is the last one passed on.
CREATE TABLE batches (
    id               TEXT PRIMARY KEY,
    state            TEXT NOT NULL,
    reason           TEXT NOT NULL,
    selection        TEXT NOT NULL,
    schedule         TEXT NOT NULL,
    method           TEXT NOT NULL,
    tests            TEXT NOT NULL,
    test_seconds     INTEGER NOT NULL,
    at_once          INTEGER NOT NULL,
    per_rack         INTEGER NOT NULL,
    max_failures     INTEGER NOT NULL,
    excused_failures INTEGER NOT NULL,
    started_at       BIGINT NOT NULL,
    finished_at      BIGINT NOT NULL,
    version          INTEGER NOT NULL,
    delivered        INTEGER NOT NULL
);
CREATE INDEX batches_by_age ON batches (started_at);
CREATE INDEX batches_open ON batches (schedule) WHERE finished_at = 0;

-- A member outlives its node and its run.
CREATE TABLE batch_members (
    batch_id    TEXT NOT NULL REFERENCES batches ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    node_uuid   TEXT NOT NULL,
    node_name   TEXT NOT NULL,
    rack        TEXT NOT NULL,
    state       TEXT NOT NULL,
    run_id      TEXT NOT NULL,
    reason      TEXT NOT NULL,
    started_at  BIGINT NOT NULL,
    finished_at BIGINT NOT NULL,
    PRIMARY KEY (batch_id, position)
);
CREATE INDEX batch_members_by_state ON batch_members (batch_id, state, position);

-- The row is the truth, and Temporal's Schedule follows it. A deleted row stays until Temporal has been told.
CREATE TABLE schedules (
    name       TEXT PRIMARY KEY,
    cron       TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    seconds    BIGINT NOT NULL,
    request    TEXT NOT NULL,
    paused     BOOLEAN NOT NULL,
    deleted    BOOLEAN NOT NULL,
    last_due   TEXT NOT NULL,
    last_at    BIGINT NOT NULL,
    last_batch TEXT NOT NULL,
    last_note  TEXT NOT NULL,
    version    INTEGER NOT NULL,
    delivered  INTEGER NOT NULL
);

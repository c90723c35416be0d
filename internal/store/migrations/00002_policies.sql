-- +goose Up

CREATE TABLE rules (
    uuid     TEXT PRIMARY KEY,
    position BIGINT NOT NULL, -- rules apply in the order of their creation
    document TEXT NOT NULL    -- encrypted, as a rule may set a password
);

-- One row, which every run reads, so that all workers judge by the same policies and rules.
CREATE TABLE policy_state (
    id            INTEGER PRIMARY KEY,
    rules_version BIGINT NOT NULL,
    revision      TEXT NOT NULL,
    accepted_at   BIGINT NOT NULL,
    source        TEXT NOT NULL,
    seen          TEXT NOT NULL,
    error         TEXT NOT NULL,
    checked_at    BIGINT NOT NULL
);
INSERT INTO policy_state VALUES (1, 0, '', 0, '', '', '', 0);

-- One row: the files of the revision in force, kept for when the source is out of reach.
CREATE TABLE policy_files (
    revision TEXT NOT NULL,
    files    TEXT NOT NULL
);
INSERT INTO policy_files VALUES ('', '{}');

-- +goose Up

-- One narrow row for each node, written with what it sums up, for selections to read.
-- The columns from name to bmc_hosts are empty for a node that lives in Ironic.
CREATE TABLE summaries (
    node_uuid       TEXT PRIMARY KEY,
    name            TEXT NOT NULL DEFAULT '',
    provision_state TEXT NOT NULL DEFAULT '',
    maintenance     BOOLEAN NOT NULL DEFAULT FALSE,
    traits          TEXT NOT NULL DEFAULT '',
    extra           TEXT NOT NULL DEFAULT '',
    bmc_hosts       TEXT NOT NULL DEFAULT '',
    state           TEXT NOT NULL DEFAULT '',
    verdict         TEXT NOT NULL DEFAULT 'unknown',
    maker           TEXT NOT NULL DEFAULT '',
    model           TEXT NOT NULL DEFAULT '',
    serial          TEXT NOT NULL DEFAULT '',
    reported_at     BIGINT NOT NULL DEFAULT 0
);

-- The serials, MACs and switch ports that each node's reports have shown. A row stays when its part has gone.
CREATE TABLE identifiers (
    node_uuid  TEXT NOT NULL REFERENCES summaries ON DELETE CASCADE,
    source     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    search_key TEXT NOT NULL,
    value      TEXT NOT NULL,
    part       TEXT NOT NULL,
    since      BIGINT NOT NULL,
    gone_at    BIGINT NOT NULL,
    PRIMARY KEY (node_uuid, source, kind, search_key, value)
);
CREATE INDEX identifiers_by_key ON identifiers (search_key);

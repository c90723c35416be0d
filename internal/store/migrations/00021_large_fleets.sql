-- +goose Up

-- The index of the built-in registry's summaries, for selections and `muster find`. Package selection says what a term is.
-- Terms are bytes, so that those with one prefix are a range in any collation.
CREATE TABLE summary_terms (
    term      BYTEA NOT NULL,
    node_uuid TEXT NOT NULL,
    PRIMARY KEY (term, node_uuid)
);
CREATE INDEX summaries_by_state ON summaries (state);

-- These keep a filtered or sorted page from reading the whole table. Most fields are unset, and then cost nothing.
CREATE INDEX runs_by_state ON runs (state, started_at, node_uuid) WHERE latest AND state <> 'finished';
CREATE INDEX nodes_in_name_order ON nodes (name, uuid);
CREATE INDEX nodes_by_provision_state ON nodes (provision_state);
CREATE INDEX nodes_by_driver ON nodes (driver);
CREATE INDEX nodes_in_maintenance ON nodes (created_at, uuid) WHERE maintenance;
CREATE INDEX nodes_retired ON nodes (created_at, uuid) WHERE retired;
CREATE INDEX nodes_discovered ON nodes (created_at, uuid) WHERE auto_discovered;
CREATE INDEX nodes_by_instance ON nodes (instance_uuid) WHERE instance_uuid <> '';
CREATE INDEX nodes_by_chassis ON nodes (chassis_uuid) WHERE chassis_uuid <> '';
CREATE INDEX nodes_by_resource_class ON nodes (resource_class) WHERE resource_class <> '';
CREATE INDEX nodes_by_conductor_group ON nodes (conductor_group) WHERE conductor_group <> '';
CREATE INDEX nodes_by_owner ON nodes (owner) WHERE owner <> '';
CREATE INDEX nodes_by_lessee ON nodes (lessee) WHERE lessee <> '';
CREATE INDEX nodes_by_shard ON nodes (shard) WHERE shard <> '';

-- +goose Up

-- For each node, the last of Ironic's own inspections that ironic.follow has dealt with.
CREATE TABLE followed_inspections (
    node_uuid      TEXT PRIMARY KEY,
    ended_at       BIGINT NOT NULL, -- by Ironic's clock
    first_noted_at BIGINT NOT NULL  -- when the row was added
);

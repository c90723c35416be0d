-- +goose Up

-- A name is not in the port's document, which the previous release would write back without it.
CREATE TABLE port_names (
    port_uuid TEXT PRIMARY KEY REFERENCES ports ON DELETE CASCADE,
    name      TEXT NOT NULL UNIQUE
);

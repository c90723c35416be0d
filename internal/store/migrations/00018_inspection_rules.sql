-- +goose Up

-- Rules in Ironic's dialect. They are apart from the table rules, where the previous release would misread them.
CREATE TABLE inspection_rules (
    uuid     TEXT PRIMARY KEY,
    position BIGINT NOT NULL, -- the order of their creation
    document TEXT NOT NULL    -- encrypted, as a rule may set a password
);

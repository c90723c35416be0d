-- +goose Up

-- The events that a webhook has yet to take. A receiver is a digest of its URL, which may hold a secret.
CREATE TABLE deliveries (
    receiver   TEXT NOT NULL,
    notice_id  TEXT NOT NULL,
    notice     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts   INTEGER NOT NULL,
    due_at     BIGINT NOT NULL,
    PRIMARY KEY (receiver, notice_id)
);
CREATE INDEX deliveries_due ON deliveries (receiver, due_at);

-- +goose Up

-- The addresses that muster netboot has offered or leased, and until when by the database's clock.
CREATE TABLE dhcp_leases (
    address    TEXT PRIMARY KEY,
    mac        TEXT NOT NULL,
    router     TEXT NOT NULL,
    declined   BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL
);

-- The newest request to boot from each unknown MAC that got no answer. Timeouts are explained from them.
CREATE TABLE dhcp_unanswered (
    mac      TEXT PRIMARY KEY,
    relay    TEXT NOT NULL,
    heard_at BIGINT NOT NULL
);
CREATE INDEX dhcp_unanswered_by_age ON dhcp_unanswered (heard_at);

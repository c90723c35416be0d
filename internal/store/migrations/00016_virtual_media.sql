-- +goose Up

-- The ISO of each run that boots by virtual media.
CREATE TABLE run_media (
    run_id         TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    file           TEXT NOT NULL UNIQUE,
    base_url       TEXT NOT NULL,
    arch           TEXT NOT NULL,
    boot_mac       TEXT NOT NULL,
    address_params TEXT NOT NULL,
    owes_eject     BOOLEAN NOT NULL,
    fetched        BOOLEAN NOT NULL
);

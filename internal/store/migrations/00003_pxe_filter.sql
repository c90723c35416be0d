-- +goose Up

-- The one row says which filter host may serve DHCP, and until when by the database's clock.
CREATE TABLE filter_lease (
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
INSERT INTO filter_lease VALUES ('', 0);

-- +goose Up

-- No table changes. Processes of this schema also keep a term for each node's place in the order of names,
-- and finalizing the upgrade adds it for the nodes that earlier processes wrote.

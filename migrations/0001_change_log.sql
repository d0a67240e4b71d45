-- Every write that a node's cache could hold appends a row here, in its own transaction.
CREATE TABLE changes (
    xid        xid8        NOT NULL DEFAULT pg_current_xact_id(),
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    change     jsonb       NOT NULL
);
CREATE INDEX changes_by_xid ON changes (xid);

-- A single row, about the change log as a whole.
CREATE TABLE change_log (
    -- A restore gives it a new one. A replica has its primary's.
    id            uuid NOT NULL DEFAULT gen_random_uuid(),
    newest_pruned xid8
);
INSERT INTO change_log DEFAULT VALUES;

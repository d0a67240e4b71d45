-- Every write that a node's cache could hold appends a row here, in its own transaction.
CREATE TABLE changes (
    xid        xid8        NOT NULL DEFAULT pg_current_xact_id(),
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    change     jsonb       NOT NULL
);
CREATE INDEX changes_by_xid ON changes (xid);

-- A single row, about the change log as a whole.
CREATE TABLE change_log (
    -- A restore gives it a new one. A replica has its primary's.
    id            uuid NOT NULL DEFAULT gen_random_uuid(),
    newest_pruned xid8
);
INSERT INTO change_log DEFAULT VALUES;

-- For warming a cache. A link enters it with its first click, so creating one costs nothing more.
CREATE INDEX link_totals_busiest ON link_totals (ranked_clicks) WHERE ranked_clicks > 0;

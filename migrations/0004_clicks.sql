-- One row per click, in a partition per UTC month. A value that is not known is null.
CREATE TABLE clicks (
    workspace_id bigint      NOT NULL,
    link_id      bigint      NOT NULL,
    clicked_at   timestamptz NOT NULL,
    -- A hash of address and user agent, under a key that is discarded after the UTC day.
    visitor      bigint      NOT NULL,
    is_bot       boolean     NOT NULL,
    country      text,
    region       text,
    city         text,
    device       text,
    browser      text,
    os           text,
    referrer     text,
    language     text,
    -- 'qr' for a scanned code.
    via          text,
    utm_source   text,
    utm_medium   text,
    utm_campaign text,
    -- Set when a rule, a variant or the fallback was served.
    destination  text
) PARTITION BY RANGE (clicked_at);
CREATE INDEX clicks_by_link ON clicks (workspace_id, link_id);
CREATE INDEX clicks_by_time ON clicks USING brin (clicked_at) WITH (pages_per_range = 32, autosummarize = on);

CREATE FUNCTION ensure_click_partition(month timestamptz) RETURNS void LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    name text := 'clicks_' || to_char(month, 'YYYY_MM');
BEGIN
    IF to_regclass(name) IS NULL THEN
        LOCK TABLE click_log IN SHARE ROW EXCLUSIVE MODE;
        IF to_regclass(name) IS NULL THEN
            -- Attaching, unlike PARTITION OF, does not wait for readers.
            EXECUTE format('CREATE TABLE %I (LIKE clicks)', name);
            EXECUTE format('ALTER TABLE clicks ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                           name, month, month + interval '1 month');
        END IF;
    END IF;
END $$;

-- A single row.
CREATE TABLE click_log (
    -- Names the spool's folder, so that spooled clicks never reach another instance's links.
    instance   uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Retention has dropped the rows before this.
    rows_since timestamptz
);
INSERT INTO click_log DEFAULT VALUES;

-- Each run of a server stores its batches in order, so its latest number makes a retry count once.
CREATE TABLE click_batches (
    run    uuid PRIMARY KEY,
    latest bigint NOT NULL
);

-- Unlogged, so that the keys reach no replica and no archived WAL.
CREATE UNLOGGED TABLE visitor_keys (
    day date PRIMARY KEY,
    key bytea NOT NULL
);

-- Summaries of a workspace's clicks (link 0) or a busy link's, by UTC
-- quarter-hour (span 0), three hours (1), six hours (2), half-day (3), day (4), third of a month (5) and month (6).
CREATE TABLE rollups (
    workspace_id bigint      NOT NULL,
    link_id      bigint      NOT NULL,
    starts_at    timestamptz NOT NULL,
    span         smallint    NOT NULL,
    timeline     bytea       NOT NULL,
    visitors     bytea       NOT NULL,
    breakdowns   bytea       NOT NULL,
    -- Stands in for visitors where none of them can recur in another summary.
    head_count   bytea       NOT NULL,
    PRIMARY KEY (workspace_id, link_id, span, starts_at)
) WITH (toast_tuple_target = 8160);
-- Compressing them would cost more than building them.
ALTER TABLE rollups ALTER timeline SET STORAGE EXTERNAL, ALTER visitors SET STORAGE EXTERNAL,
    ALTER breakdowns SET STORAGE EXTERNAL;

-- Summaries of single batches that wait to be folded into rollups. Readers add them in.
CREATE TABLE rollup_parts (LIKE rollups INCLUDING STORAGE);
CREATE INDEX rollup_parts_by_scope ON rollup_parts (workspace_id, link_id, starts_at);

-- Links whose ranked totals trail their counts.
CREATE TABLE unranked_links (link_ids bigint[] NOT NULL);
ALTER TABLE unranked_links ALTER link_ids SET STORAGE EXTERNAL;

-- Clicks from before a link's reset may still be in a spool. They are dropped on arrival.
CREATE TABLE click_resets (
    link_id  bigint PRIMARY KEY REFERENCES links ON DELETE CASCADE,
    reset_at timestamptz NOT NULL
);
CREATE INDEX click_resets_by_time ON click_resets (reset_at);

-- Whoever has the token can read the link's statistics.
CREATE TABLE shared_stats (
    link_id bigint PRIMARY KEY REFERENCES links ON DELETE CASCADE,
    token   text NOT NULL UNIQUE
);

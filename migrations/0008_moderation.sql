-- Those whose owners are all suspended.
CREATE VIEW suspended_workspaces AS
SELECT workspace_id AS id FROM members JOIN users ON users.id = user_id
WHERE role = 'owner' AND workspace_id IN (
    SELECT workspace_id FROM members JOIN users ON users.id = user_id WHERE suspended_at IS NOT NULL
)
GROUP BY workspace_id HAVING bool_and(suspended_at IS NOT NULL);

CREATE TABLE blocked_hosts (
    -- Nodes keep only these in memory.
    hash   bigint NOT NULL,
    host   text COLLATE "C" NOT NULL,
    -- The name of the list that it was loaded with. Empty if an admin typed it.
    source text COLLATE "C" NOT NULL,
    PRIMARY KEY (host, source)
);

-- Links with lower ids have yet to be compared with the blocklist.
CREATE TABLE blocklist_sweep (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    below_id   bigint      NOT NULL DEFAULT 0,
    changed_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO blocklist_sweep DEFAULT VALUES;

-- What a report speaks of is copied in, since its owner may change or erase that.
CREATE TABLE reports (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- It is about either a link or a domain's own redirects.
    link_id    bigint,
    domain_id  integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    short_url  text        NOT NULL,
    url        text        NOT NULL,
    -- The address of the link's creator, or else of an owner of the workspace.
    account    text,
    details    text        NOT NULL,
    contact    text,
    CHECK ((link_id IS NULL) <> (domain_id IS NULL))
);
CREATE INDEX reports_by_link ON reports (link_id);
CREATE INDEX reports_by_domain ON reports (domain_id);

-- Every user's first workspace has the same name, so someone else's also says whose it is.
CREATE FUNCTION workspace_label(workspace workspaces, viewer users) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN workspace.name = 'Personal' AND workspace.id <> viewer.home_id
        THEN format('Personal (%s)', coalesce((SELECT email FROM users WHERE id = workspace.created_by), '#' || workspace.id))
        ELSE workspace.name END
$$;

CREATE TABLE invitations (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash         bytea       NOT NULL UNIQUE,
    -- Null when an admin invites someone to the server alone.
    workspace_id bigint REFERENCES workspaces,
    role         member_role NOT NULL,
    -- Whom it was meant for. The link is the proof, never the address.
    email        text,
    invited_by   bigint      NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX invitations_by_workspace ON invitations (workspace_id);

-- Apart from domains, so that asking for a host neither serves it nor keeps it from its real owner.
CREATE TABLE domain_requests (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint      NOT NULL REFERENCES workspaces,
    host         text        NOT NULL,
    requested_by text        NOT NULL,
    UNIQUE (workspace_id, host)
);

-- Names are copied in, so that an entry outlives what it speaks of.
CREATE TABLE audit_log (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at           timestamptz NOT NULL DEFAULT now(),
    -- Null for the command line.
    actor        text,
    workspace_id bigint REFERENCES workspaces,
    action       text        NOT NULL
);
CREATE INDEX audit_log_by_workspace ON audit_log (workspace_id, id);

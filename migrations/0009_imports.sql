-- The clicks that came from a log, by their ids there, so that none is imported twice.
CREATE TABLE imported_clicks (
    link_id   bigint NOT NULL,
    source_id bigint NOT NULL,
    PRIMARY KEY (link_id, source_id)
);

-- A file that was sent to the dashboard. It is kept here for a day, so that any node can take the next step.
CREATE TABLE uploads (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint      NOT NULL,
    user_id      bigint      NOT NULL REFERENCES users ON DELETE CASCADE,
    name         text        NOT NULL,
    -- A running import renews this, so an old one means that its node has stopped.
    touched_at   timestamptz NOT NULL DEFAULT now(),
    running      boolean     NOT NULL DEFAULT false,
    options      jsonb,
    report       jsonb,
    failure      text
);

-- Unlogged, because a file may hold visitors' addresses, which must reach no replica and no archived WAL.
CREATE UNLOGGED TABLE upload_parts (
    upload_id bigint  NOT NULL REFERENCES uploads ON DELETE CASCADE,
    number    integer NOT NULL,
    content   bytea   NOT NULL,
    PRIMARY KEY (upload_id, number)
);

CREATE TABLE upload_refusals (
    upload_id bigint NOT NULL REFERENCES uploads ON DELETE CASCADE,
    line      bigint NOT NULL,
    reason    text   NOT NULL,
    PRIMARY KEY (upload_id, line)
);

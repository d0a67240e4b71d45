-- The table of tower-sessions. A session holds only the id of its sign-in.
CREATE SCHEMA tower_sessions;
CREATE TABLE tower_sessions.session (
    id          text PRIMARY KEY,
    data        bytea       NOT NULL,
    expiry_date timestamptz NOT NULL
);

-- Checked on every request, because a request in flight can save a revoked session again.
CREATE TABLE sign_ins (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id      bigint      NOT NULL REFERENCES users ON DELETE CASCADE,
    -- Where the switcher stands. It counts only while the user is a member there.
    workspace_id bigint,
    -- Such a sign-in opens nothing but the page that asks for the second factor.
    awaits_code  boolean     NOT NULL DEFAULT false,
    -- Such as 'Firefox on Windows'.
    device       text        NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    seen_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);

CREATE TABLE set_up_tokens (hash bytea PRIMARY KEY);

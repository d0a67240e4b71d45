CREATE TABLE sign_up_policy (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    is_open       boolean NOT NULL DEFAULT false,
    owners_invite boolean NOT NULL DEFAULT false,
    mail_domains  text[]  NOT NULL DEFAULT '{}',
    link_quota    integer
);
INSERT INTO sign_up_policy DEFAULT VALUES;

CREATE TYPE mail_purpose AS ENUM ('sign_up', 'verify', 'reset');

CREATE TABLE mail_tokens (
    hash       bytea PRIMARY KEY,
    purpose    mail_purpose NOT NULL,
    email      text         NOT NULL,
    -- Null for a sign-up, which has no account yet.
    user_id    bigint REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz  NOT NULL
);
CREATE INDEX mail_tokens_by_user ON mail_tokens (user_id);

CREATE TABLE identities (
    issuer  text   NOT NULL,
    subject text   NOT NULL,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);

CREATE TABLE second_factors (
    user_id        bigint PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    secret         bytea   NOT NULL,
    -- The time step of the last accepted code. Null until the first one has turned the factor on.
    last_step      bigint,
    recovery_codes bytea[] NOT NULL DEFAULT '{}'
);

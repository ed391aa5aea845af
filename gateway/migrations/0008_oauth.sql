-- OAuth clients and what people granted them. A grant's scopes are in `tokens`, its access tokens in `token_secrets`.

CREATE TABLE oauth_clients (
    -- Random for a client that registered; otherwise the URL of its metadata document.
    id text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    redirect_uris text[] NOT NULL,
    -- Null for a public client.
    secret_hash bytea,
    -- When the metadata document must be fetched again.
    fresh_until timestamptz,
    -- Whether anyone has ever approved it. Those that nobody has are forgotten as new ones come.
    approved boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON oauth_clients (created_at) WHERE NOT approved;

CREATE TABLE oauth_codes (
    hash bytea PRIMARY KEY,
    client_id text COLLATE "C" NOT NULL REFERENCES oauth_clients,
    person_id bigint NOT NULL REFERENCES people,
    redirect_uri text NOT NULL,
    challenge text NOT NULL,
    resource text NOT NULL,
    scopes text[] NOT NULL,
    expires_at timestamptz NOT NULL,
    -- The grant that it was exchanged for, which a second exchange revokes.
    token_id bigint REFERENCES tokens ON DELETE CASCADE
);

-- A used token stays until it would have expired, so that a later use of it is recognised.
CREATE TABLE oauth_refresh_tokens (
    hash bytea PRIMARY KEY,
    token_id bigint NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    first_used_at timestamptz
);
CREATE INDEX ON oauth_refresh_tokens (token_id, expires_at);

CREATE TABLE oauth_grants (
    token_id bigint PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
    client_id text COLLATE "C" NOT NULL REFERENCES oauth_clients,
    -- The audience: the MCP endpoint that the person approved it for.
    resource text NOT NULL
);

-- Installed apps, who may use them, and the changes that were asked for or made. Each app's own tables are in a
-- schema named app_<id>.

CREATE TABLE apps (
    id text PRIMARY KEY,
    name text NOT NULL,
    description text NOT NULL,
    -- The package, by path. Gateways parse it and keep the result under `version`, which is random at each install.
    files jsonb NOT NULL,
    version bigint NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);
-- Tool names and schema names spell both characters alike.
CREATE UNIQUE INDEX apps_name_unique ON apps (replace(id, '-', '_'));

CREATE TABLE app_grants (
    person_id bigint NOT NULL REFERENCES people,
    app_id text NOT NULL REFERENCES apps ON DELETE CASCADE,
    -- Null once withdrawn: that person is told so, while for anyone else the app does not exist.
    access text CHECK (access IN ('use', 'manage')),
    PRIMARY KEY (person_id, app_id)
);

-- Used idempotency keys. A foreign key would make each change lock the same two rows.
CREATE TABLE app_changes (
    person_id bigint NOT NULL,
    app_id text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    result text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT app_changes_key_unique PRIMARY KEY (person_id, app_id, key)
);
CREATE INDEX ON app_changes (made_at);

-- Changes that a client asked for and could not get approved. What an id shows never changes.
CREATE TABLE app_pending_changes (
    id uuid PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people,
    app_id text COLLATE "C" NOT NULL REFERENCES apps ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    tool text NOT NULL,
    -- As text, because jsonb would respell numbers and so change the digest.
    arguments text NOT NULL,
    effects text NOT NULL,
    terms text NOT NULL,
    client text NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL DEFAULT now() + interval '24 hours',
    UNIQUE (person_id, app_id, key, digest)
);

-- Questions that wait for a person's answer. If a crash of PostgreSQL loses one, the person is asked again.
CREATE UNLOGGED TABLE app_tickets (
    hash bytea PRIMARY KEY,
    terms text NOT NULL,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '10 minutes'
);

CREATE FUNCTION raise_app_users_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE people SET authority = authority + 1 WHERE id IN (
        SELECT id FROM people WHERE id IN (SELECT person_id FROM app_grants WHERE app_id = OLD.id)
        ORDER BY id FOR NO KEY UPDATE
    );
    RETURN NULL;
END $$;

CREATE TRIGGER authority AFTER INSERT OR UPDATE OR DELETE ON app_grants
    FOR EACH ROW EXECUTE FUNCTION raise_persons_authority();
CREATE TRIGGER authority AFTER UPDATE ON apps
    FOR EACH ROW EXECUTE FUNCTION raise_app_users_authority();

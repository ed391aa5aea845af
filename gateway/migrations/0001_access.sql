-- People, their tokens and the operator's settings.

CREATE TABLE people (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL,
    -- Folded by the program, because lower() depends on the database's locale.
    folded_email text NOT NULL CONSTRAINT people_email_unique UNIQUE,
    role text NOT NULL CHECK (role IN ('member', 'staff', 'admin')),
    active boolean NOT NULL DEFAULT true,
    research boolean NOT NULL DEFAULT false,
    daily_runs bigint CHECK (daily_runs >= 0),
    daily_tokens bigint CHECK (daily_tokens >= 0),
    -- Goes up at each change to what this person may do. A gateway's snapshot of their rights carries the value
    -- that it was taken at, and is used only by statements that find the same value here.
    authority bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A grant of scopes to one client. Revoking it ends all of its secrets.
CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people,
    kind text NOT NULL CHECK (kind IN ('personal', 'oauth', 'browser')),
    name text NOT NULL,
    scopes text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE INDEX ON tokens (person_id);

CREATE TABLE token_secrets (
    hash bytea PRIMARY KEY,
    token_id bigint NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz
);
CREATE INDEX ON token_secrets (token_id);

CREATE TABLE worker_tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

-- Only what the operator has set; the defaults are the program's.
CREATE TABLE settings (
    key text PRIMARY KEY,
    value jsonb NOT NULL
);

-- The public URL of the gateway that started last, for the links that commands print.
CREATE TABLE instance (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    public_url text NOT NULL
);

-- Takes a column as its argument so that the planner cannot call it ahead of time.
CREATE FUNCTION stale_authority(authority bigint) RETURNS boolean LANGUAGE plpgsql PARALLEL SAFE AS $$
BEGIN
    RAISE 'the snapshot of this person''s rights is out of date' USING ERRCODE = 'SA001';
END $$;

CREATE FUNCTION raise_own_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.authority := OLD.authority + 1;
    PERFORM pg_notify('sasha', 'person:' || NEW.id);
    RETURN NEW;
END $$;

-- For any table with a person_id column.
CREATE FUNCTION raise_persons_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE people SET authority = authority + 1 WHERE id IN (OLD.person_id, NEW.person_id);
    RETURN NULL;
END $$;

CREATE FUNCTION raise_token_holders_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE people SET authority = authority + 1 WHERE id = (SELECT person_id FROM tokens WHERE id = OLD.token_id);
    RETURN NULL;
END $$;

CREATE FUNCTION raise_everyones_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Otherwise someone added at the same moment would be missed. Readers do not wait for this lock.
    LOCK people IN SHARE ROW EXCLUSIVE MODE;
    UPDATE people SET authority = authority + 1;
    RETURN NULL;
END $$;

CREATE TRIGGER authority BEFORE UPDATE OF role, active, research, daily_runs, daily_tokens, authority ON people
    FOR EACH ROW EXECUTE FUNCTION raise_own_authority();
CREATE TRIGGER authority AFTER UPDATE OF scopes, revoked_at OR DELETE ON tokens
    FOR EACH ROW EXECUTE FUNCTION raise_persons_authority();
CREATE TRIGGER authority AFTER UPDATE OR DELETE ON token_secrets
    FOR EACH ROW WHEN (OLD.expires_at IS NULL OR OLD.expires_at > now())
    EXECUTE FUNCTION raise_token_holders_authority();
CREATE TRIGGER authority AFTER INSERT OR UPDATE OR DELETE ON settings
    FOR EACH ROW EXECUTE FUNCTION raise_everyones_authority();

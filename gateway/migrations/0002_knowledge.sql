-- Projects, workspaces, documents and the one function that changes documents.

-- A deleted project keeps its row, which keeps its name reserved.
CREATE TABLE projects (
    id text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('home', 'shared')),
    owner_id bigint UNIQUE REFERENCES people CHECK ((owner_id IS NOT NULL) = (kind = 'home')),
    created_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz
);

CREATE TABLE grants (
    person_id bigint NOT NULL REFERENCES people,
    project text COLLATE "C" NOT NULL REFERENCES projects,
    access text NOT NULL CHECK (access IN ('read', 'write')),
    PRIMARY KEY (person_id, project)
);

CREATE TRIGGER authority AFTER INSERT OR UPDATE OR DELETE ON grants
    FOR EACH ROW EXECUTE FUNCTION raise_persons_authority();

-- Staff and admins see every shared project.
CREATE FUNCTION raise_staffs_authority() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    LOCK people IN SHARE ROW EXCLUSIVE MODE;
    UPDATE people SET authority = authority + 1 WHERE role <> 'member';
    RETURN NULL;
END $$;

CREATE TRIGGER authority AFTER INSERT OR UPDATE ON projects
    FOR EACH ROW WHEN (NEW.kind = 'shared') EXECUTE FUNCTION raise_staffs_authority();

CREATE TABLE folders (
    id text PRIMARY KEY DEFAULT gen_random_uuid()::text,
    name text NOT NULL
);

CREATE TABLE workspaces (
    project text COLLATE "C" PRIMARY KEY REFERENCES projects,
    display_name text NOT NULL,
    folder_id text REFERENCES folders ON DELETE SET NULL
);

-- No foreign keys here or on document_changes: each would lock a row that all writers share. change_documents
-- holds the project's lock instead.
CREATE TABLE documents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Random, so that none comes back, not even after a restore from a backup.
    version bigint NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    bytes integer NOT NULL,
    project text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    -- The path without letter case.
    folded text COLLATE "C" NOT NULL,
    content text NOT NULL,
    CONSTRAINT documents_path_unique UNIQUE (project, folded)
) WITH (fillfactor = 65); -- room for the next version on the same page, so that a write touches no index
CREATE INDEX documents_brains ON documents (project, path) WHERE folded LIKE '%/brain.md';

-- Keeps a document of a few kilobytes in its own row, which saves a second index on each read and write.
ALTER TABLE documents ALTER content SET STORAGE MAIN;

DO $$
BEGIN
    ALTER TABLE documents ALTER content SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL; -- A server built without lz4 keeps its default.
END $$;

-- The audit line of each change. With an operation id it is also the result that a retry gets.
CREATE TABLE document_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    -- Null for the operator.
    person_id bigint,
    -- Null after a delete.
    version bigint,
    bytes integer,
    created boolean NOT NULL,
    via text NOT NULL,
    action text NOT NULL,
    project text COLLATE "C" NOT NULL,
    path text NOT NULL,
    reason text NOT NULL,
    operation_id text COLLATE "C",
    digest bytea
);
CREATE UNIQUE INDEX document_changes_operation_unique ON document_changes (person_id, operation_id)
    WHERE operation_id IS NOT NULL;

CREATE TABLE improvements (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    at timestamptz NOT NULL DEFAULT now(),
    person_id bigint NOT NULL REFERENCES people,
    summary text NOT NULL,
    details text,
    tool text,
    diagnostic_id text
);
CREATE INDEX ON improvements (person_id, at);

CREATE FUNCTION project_lock(project text) RETURNS bigint LANGUAGE sql IMMUTABLE
    RETURN hashtextextended(project, 1);

-- One change, as `knowledge/change.rs` sends it. Its text goes apart, because each step would copy a row that held it.
CREATE TYPE wanted_change AS (
    -- Both are null for the operator.
    person_id bigint,
    authority bigint,
    via text,
    operation_id text,
    digest bytea,
    action text,
    reason text,
    project text,
    path text,
    folded text,
    -- The folded folders above the path whose names a document could have too.
    file_like_folders text[],
    -- 'absent', 'version' (the one that is `expected`) or 'anything'.
    expect text,
    expected bigint,
    -- The length of its text. Null deletes the document.
    bytes integer,
    version bigint
);

CREATE FUNCTION take_lock(key bigint, shared boolean, wait boolean) RETURNS boolean LANGUAGE sql
    RETURN CASE
        WHEN wait AND shared THEN pg_advisory_xact_lock_shared(key) IS NOT NULL
        WHEN wait THEN pg_advisory_xact_lock(key) IS NOT NULL
        WHEN shared THEN pg_try_advisory_xact_lock_shared(key)
        ELSE pg_try_advisory_xact_lock(key)
    END;

-- A document that is inside the path, or that has the name of one of the folders above it.
CREATE FUNCTION file_or_folder(in_project text, folded_path text, folders text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    folder text;
    other text;
BEGIN
    -- '0' is the character after '/'.
    SELECT path INTO other FROM documents
    WHERE project = in_project AND folded > folded_path || '/' AND folded < folded_path || '0'
    ORDER BY folded LIMIT 1;
    FOREACH folder IN ARRAY folders LOOP
        other := coalesce(other, (SELECT path FROM documents WHERE project = in_project AND folded = folder));
    END LOOP;
    RETURN other;
END $$;

-- Makes or refuses each change, in one round trip and one commit, and answers in their order. No two may have the
-- same document or operation id, or a path inside the other's. Unless it is `alone`, a change does not wait for its
-- locks, which would hold up other people's: its verdict is then 'busy'.
CREATE FUNCTION change_documents(changes wanted_change[], texts text[], alone boolean)
RETURNS TABLE (verdict text, version bigint, bytes integer, created boolean, other_path text)
LANGUAGE plpgsql SET lock_timeout = '2s' SET plan_cache_mode = force_generic_plan
-- A plan that was made while the tables were small is kept while an import fills them.
SET enable_seqscan = off AS $$
#variable_conflict use_column
DECLARE
    one wanted_change;
    folder text;
    held boolean;
    locked boolean[];
BEGIN
    -- The locks come first, so that what the next statement reads (authority, operation id and document) is current.
    FOREACH one IN ARRAY changes LOOP
        held := take_lock(project_lock(one.project), true, alone);
        FOREACH folder IN ARRAY one.file_like_folders LOOP
            held := held AND take_lock(hashtextextended(one.project || '/' || folder, 2), true, alone);
        END LOOP;
        held := held AND take_lock(hashtextextended(one.project || '/' || one.folded, 2), false, alone);
        IF one.operation_id IS NOT NULL THEN
            held := held AND take_lock(hashtextextended(one.operation_id, -one.person_id), false, alone);
        END IF;
        locked := locked || held;
    END LOOP;

    -- Each LIMIT keeps its subquery one look-up in an index for each change, whatever the statistics say.
    RETURN QUERY WITH judged AS MATERIALIZED (
        SELECT c.*, d.id, coalesce(d.path, neighbour.path) AS other_path,
            coalesce(first.version, c.version) AS new_version,
            coalesce(first.bytes, c.bytes) AS new_bytes,
            coalesce(first.created, d.id IS NULL) AS created,
            CASE
                WHEN NOT locked[c.ordinality] THEN 'busy'
                WHEN c.authority IS DISTINCT FROM (SELECT authority FROM people WHERE id = c.person_id)
                    THEN 'stale_authority'
                WHEN c.person_id IS NULL AND (SELECT deleted_at IS NULL FROM projects WHERE id = c.project) IS NOT TRUE
                    THEN 'project_gone'
                WHEN first.digest = c.digest THEN 'repeated'
                WHEN first.digest IS NOT NULL THEN 'operation_id_reused'
                WHEN (c.expect = 'version' OR c.bytes IS NULL) AND d.path IS DISTINCT FROM c.path THEN 'target_absent'
                WHEN d.path <> c.path THEN 'other_case'
                WHEN c.expect = 'absent' AND d.id IS NOT NULL THEN 'target_exists'
                WHEN c.expect = 'version' AND d.version <> c.expected THEN 'stale_version'
                WHEN d.content = texts[c.ordinality] THEN 'no_change'
                WHEN neighbour.path IS NOT NULL THEN 'file_and_folder'
                ELSE 'done'
            END AS verdict
        FROM unnest(changes) WITH ORDINALITY AS c
        LEFT JOIN LATERAL (
            SELECT id, path, version, content FROM documents WHERE project = c.project AND folded = c.folded LIMIT 1
        ) AS d ON true
        LEFT JOIN LATERAL (
            SELECT digest, version, bytes, created FROM document_changes
            WHERE person_id = c.person_id AND operation_id = c.operation_id LIMIT 1
        ) AS first ON true
        LEFT JOIN LATERAL (
            SELECT CASE WHEN d.id IS NULL THEN file_or_folder(c.project, c.folded, c.file_like_folders) END LIMIT 1
        ) AS neighbour (path) ON true
    ), saved AS (
        INSERT INTO documents (version, bytes, project, path, folded, content)
        SELECT version, bytes, project, path, folded, texts[ordinality]
        FROM judged WHERE verdict = 'done' AND bytes IS NOT NULL
        ON CONFLICT ON CONSTRAINT documents_path_unique DO UPDATE
        SET version = excluded.version, bytes = excluded.bytes, content = excluded.content, updated_at = now()
    ), deleted AS (
        DELETE FROM documents WHERE id = ANY (ARRAY(SELECT id FROM judged WHERE verdict = 'done' AND bytes IS NULL))
    ), audited AS (
        INSERT INTO document_changes
            (person_id, version, bytes, created, via, action, project, path, reason, operation_id, digest)
        SELECT person_id, CASE WHEN bytes IS NOT NULL THEN version END, bytes, created, via, action, project, path,
            reason, operation_id, digest
        FROM judged WHERE verdict = 'done'
    )
    SELECT verdict, new_version, new_bytes, created, other_path FROM judged ORDER BY ordinality;
END $$;

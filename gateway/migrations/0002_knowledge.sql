-- Projects, workspaces, documents and the one function that changes a document.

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

-- No foreign keys here or on document_changes: each would lock a row that all writers share. change_document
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

-- One statement is one round trip and one commit. It takes the locks first, so that what it then reads (the
-- person's authority, the operation id and the document) is current when it writes.
CREATE FUNCTION change_document(
    p_person bigint, p_authority bigint, p_via text, p_operation_id text, p_digest bytea,
    p_action text, p_reason text, p_project text, p_path text, p_folded text,
    -- The folded folders above the path whose names a document could have too.
    p_file_like_folders text[],
    -- 'absent', 'version' (p_expected) or 'anything'.
    p_expect text, p_expected bigint,
    -- Null content deletes the document.
    p_content text, p_version bigint,
    OUT verdict text, OUT o_version bigint, OUT o_bytes integer, OUT o_created boolean, OUT o_other_path text
) LANGUAGE plpgsql SET lock_timeout = '2s'
-- A plan that was made while the tables were small is kept while an import fills them.
SET enable_seqscan = off AS $$
DECLARE
    seen record;
    folder text;
    locked text;
BEGIN
    -- Assignments, because PERFORM would start the executor for each.
    locked := pg_advisory_xact_lock_shared(project_lock(p_project));
    FOREACH folder IN ARRAY p_file_like_folders LOOP
        locked := pg_advisory_xact_lock_shared(hashtextextended(p_project || '/' || folder, 2));
    END LOOP;
    locked := pg_advisory_xact_lock(hashtextextended(p_project || '/' || p_folded, 2));

    SELECT (SELECT authority FROM people WHERE id = p_person) AS authority,
           c.digest, c.version AS first_version, c.bytes AS first_bytes, c.created AS first_created,
           d.id, d.path, d.version, d.content = p_content AS unchanged
    INTO seen
    FROM (SELECT) AS one
    LEFT JOIN document_changes c ON c.person_id = p_person AND c.operation_id = p_operation_id
    LEFT JOIN documents d ON d.project = p_project AND d.folded = p_folded;

    IF p_person IS NULL THEN
        IF NOT EXISTS (SELECT FROM projects WHERE id = p_project AND deleted_at IS NULL) THEN
            verdict := 'project_gone';
            RETURN;
        END IF;
    ELSIF seen.authority IS DISTINCT FROM p_authority THEN
        PERFORM stale_authority(seen.authority);
    END IF;

    IF seen.digest = p_digest THEN
        verdict := 'done';
        o_version := seen.first_version;
        o_bytes := seen.first_bytes;
        o_created := seen.first_created;
    ELSIF seen.digest IS NOT NULL THEN
        verdict := 'operation_id_reused';
    ELSIF (p_expect = 'version' OR p_content IS NULL) AND seen.path IS DISTINCT FROM p_path THEN
        verdict := 'target_absent';
    ELSIF seen.path <> p_path THEN
        verdict := 'other_case';
        o_other_path := seen.path;
    ELSIF p_expect = 'absent' AND seen.id IS NOT NULL THEN
        verdict := 'target_exists';
    ELSIF p_expect = 'version' AND seen.version <> p_expected THEN
        verdict := 'stale_version';
    ELSIF seen.unchanged THEN
        verdict := 'no_change';
    END IF;
    IF verdict IS NOT NULL THEN
        RETURN;
    END IF;

    o_created := seen.id IS NULL;
    o_bytes := octet_length(p_content);
    IF p_content IS NULL THEN
        DELETE FROM documents WHERE id = seen.id;
    ELSIF o_created THEN
        -- '0' is the character after '/'.
        SELECT path INTO o_other_path FROM documents
        WHERE project = p_project AND folded > p_folded || '/' AND folded < p_folded || '0'
        ORDER BY folded LIMIT 1;
        FOREACH folder IN ARRAY p_file_like_folders LOOP
            o_other_path := coalesce(
                o_other_path, (SELECT path FROM documents WHERE project = p_project AND folded = folder));
        END LOOP;
        IF o_other_path IS NOT NULL THEN
            verdict := 'file_and_folder';
            RETURN;
        END IF;
        INSERT INTO documents (version, bytes, project, path, folded, content)
        VALUES (p_version, o_bytes, p_project, p_path, p_folded, p_content);
        o_version := p_version;
    ELSE
        UPDATE documents SET version = p_version, bytes = o_bytes, content = p_content, updated_at = now()
        WHERE id = seen.id;
        o_version := p_version;
    END IF;

    INSERT INTO document_changes
        (person_id, version, bytes, created, via, action, project, path, reason, operation_id, digest)
    VALUES
        (p_person, o_version, o_bytes, o_created, p_via, p_action, p_project, p_path, p_reason, p_operation_id,
         p_digest);
    verdict := 'done';
END $$;

-- Research runs, and the workers that do them. Every time here comes from the database's clock.

CREATE TABLE workers (
    id uuid PRIMARY KEY,
    token_id bigint NOT NULL REFERENCES worker_tokens ON DELETE CASCADE,
    host text NOT NULL,
    version text NOT NULL,
    slots bigint NOT NULL,
    draining boolean NOT NULL,
    landlock_abi bigint,
    sandbox_failure text,
    model text,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at timestamptz NOT NULL DEFAULT now()
);

-- A wait that a provider asked of one worker holds for all of them.
CREATE TABLE provider_pauses (
    provider text PRIMARY KEY,
    until timestamptz NOT NULL
);

CREATE FUNCTION utc_today() RETURNS date LANGUAGE sql STABLE RETURN (now() AT TIME ZONE 'UTC')::date;

-- One row for each attempt. This table is the queue too: a running row without a fence waits for a worker.
CREATE TABLE runs (
    execution_id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    person_id bigint NOT NULL REFERENCES people,
    token_id bigint REFERENCES tokens ON DELETE SET NULL,
    run_id text NOT NULL,
    attempt integer NOT NULL,
    brain text NOT NULL,
    identity jsonb NOT NULL,
    will_create jsonb NOT NULL,
    will_suggest jsonb NOT NULL,

    status text NOT NULL DEFAULT 'running' CHECK (status IN ('running', 'completed', 'partial', 'failed', 'timeout')),
    error text,
    summary text,
    progress jsonb NOT NULL,
    receipt jsonb,

    -- The UTC day of admission: the attempt counts against that day's caps and budgets.
    day date NOT NULL DEFAULT utc_today(),
    allowance bigint NOT NULL,
    input_tokens bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    tokens_in_flight bigint NOT NULL DEFAULT 0,
    tokens_spent bigint NOT NULL GENERATED ALWAYS AS (input_tokens + output_tokens + tokens_in_flight) STORED,

    worker_id uuid,
    fence uuid CONSTRAINT runs_fence_unique UNIQUE,
    lease_length interval,
    deadline timestamptz,
    delivered boolean NOT NULL DEFAULT false,
    -- When the wait for a worker ends or, after the claim, the lease.
    expires_at timestamptz NOT NULL,

    started_at timestamptz NOT NULL DEFAULT now(),
    claimed_at timestamptz,
    finished_at timestamptz,

    UNIQUE (person_id, run_id, attempt),
    CHECK ((status = 'running') = (finished_at IS NULL)),
    CHECK ((status = 'failed') = (error IS NOT NULL))
);

CREATE UNIQUE INDEX runs_one_at_a_time ON runs (person_id) WHERE status = 'running';
CREATE INDEX runs_by_day ON runs (day);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_by_brain ON runs (brain, started_at);
CREATE INDEX runs_by_token ON runs (token_id);

-- The attempts that count against caps and budgets: all but those that ended unclaimed. Until an attempt ends, it
-- holds its whole allowance.
CREATE VIEW counted_runs AS
    SELECT day, person_id, tokens_spent,
           CASE status WHEN 'running' THEN greatest(allowance, tokens_spent) ELSE tokens_spent END AS tokens_held
    FROM runs WHERE status = 'running' OR claimed_at IS NOT NULL;

-- The versions at which a document held a run's text. At any other it counts as edited.
CREATE TABLE drafted_versions (
    version bigint PRIMARY KEY
);

-- The draft behind a suggestion. Whether it is pending is written in the brain's suggestions file.
CREATE TABLE suggestions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    execution_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    document text NOT NULL,
    draft text NOT NULL,
    UNIQUE (execution_id, document)
);

-- Passwords, invitation links and the count of guesses.

CREATE TABLE passwords (
    person_id bigint PRIMARY KEY REFERENCES people,
    -- Argon2id, as a PHC string.
    hash text NOT NULL
);

-- One for each person: a new link ends the one before.
CREATE TABLE invitations (
    person_id bigint PRIMARY KEY REFERENCES people,
    hash bytea NOT NULL UNIQUE,
    -- An admin's link works only while there is nothing private behind it.
    by_admin boolean NOT NULL,
    expires_at timestamptz NOT NULL
);

-- By a hash of the email as it was typed, so that an account that does not exist is throttled like one that does.
CREATE TABLE sign_in_attempts (
    email_hash bytea PRIMARY KEY,
    attempts integer NOT NULL,
    resets_at timestamptz NOT NULL
);
CREATE INDEX ON sign_in_attempts (resets_at);

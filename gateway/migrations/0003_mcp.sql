-- A question that one gateway has put to a client of a 2025 revision, whose answer may reach another gateway.
CREATE TABLE relayed_questions (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    token_id bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    accepted boolean
);

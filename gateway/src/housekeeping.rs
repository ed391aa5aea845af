//! Deleting what has expired, and what runs left of a deleted project. No permission rests on it: whatever expires is
//! also checked where it is used.

use std::time::Duration;

use sqlx::Executor;

use crate::db::Db;
use crate::error::Fault;

const PERIOD: Duration = Duration::from_mins(10);

/// Each is a transaction of its own, so none holds locks while the next waits. Each runs until it finds nothing.
const STATEMENTS: &[&str] = &[
    "DELETE FROM token_secrets WHERE expires_at < now()",
    "DELETE FROM oauth_refresh_tokens WHERE expires_at < now()",
    "DELETE FROM oauth_codes WHERE expires_at < now()",
    // Sessions and OAuth grants that nobody can use again. A run that is under way keeps the one that started it.
    "DELETE FROM tokens t WHERE kind <> 'personal' AND created_at < now() - interval '1 hour'
       AND NOT EXISTS (SELECT FROM token_secrets WHERE token_id = t.id)
       AND NOT EXISTS (SELECT FROM oauth_refresh_tokens WHERE token_id = t.id)
       AND NOT EXISTS (SELECT FROM runs WHERE token_id = t.id AND status = 'running')",
    "DELETE FROM app_changes WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM app_changes WHERE made_at < now() - interval '30 days' LIMIT 10000))",
    "DELETE FROM app_pending_changes WHERE expires_at < now()",
    "DELETE FROM app_tickets WHERE expires_at < now()",
    "DELETE FROM invitations WHERE expires_at < now()",
    "DELETE FROM sign_in_attempts WHERE resets_at < now()",
    "DELETE FROM relayed_questions WHERE expires_at < now()",
    "DELETE FROM workers WHERE seen_at < now() - interval '1 day'",
    "DELETE FROM provider_pauses WHERE until < now()",
    // The text of a deleted project must not live on in what its runs left.
    "WITH orphans AS (
         SELECT execution_id FROM runs JOIN projects p ON p.id = split_part(brain, '/', 1) WHERE deleted_at IS NOT NULL
     ), drafts AS (DELETE FROM suggestions WHERE execution_id IN (TABLE orphans))
     UPDATE runs SET identity = identity - 'ownerNotes' WHERE execution_id IN (TABLE orphans) AND identity ? 'ownerNotes'",
];

/// Cleans up now and then, for as long as it is polled. Every gateway does this, and one is enough.
pub async fn keep_house(db: &Db) -> ! {
    loop {
        for &statement in STATEMENTS {
            while let Ok(done) = db.execute(statement).await.map_err(|error| Fault::from(error).report())
                && done.rows_affected() > 0
            {}
        }
        tokio::time::sleep(PERIOD).await;
    }
}

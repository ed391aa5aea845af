//! Hashing and checking passwords with Argon2id.

use std::time::Duration;

use anyhow::Context;
use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc};
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use super::{Refusal, Result};
use crate::error::Fault;

pub const MIN_PASSWORD_CHARS: usize = 8;
pub const MAX_PASSWORD_CHARS: usize = 1024;

/// Each hash takes 19 MiB and a core, and anyone can ask for one.
static HASHERS: Semaphore = Semaphore::const_new(2);
const WAIT_FOR_HASHER: Duration = Duration::from_secs(10);

#[derive(Clone, sqlx::Type)]
#[sqlx(transparent)]
pub struct PasswordHash(String);

impl PasswordHash {
    /// The hash of a new password, if it is fit to be one.
    pub async fn of(password: &str) -> Result<Self> {
        // A line break could not be typed into the sign-in form.
        if !(MIN_PASSWORD_CHARS..=MAX_PASSWORD_CHARS).contains(&password.chars().count())
            || password.contains(char::is_control)
        {
            return Err(Refusal::PasswordUnfit.into());
        }
        with_hasher(password, |password| Ok(Self(Argon2::default().hash_password(password)?.to_string()))).await
    }
}

/// With no hash to compare, it does the same work and says no.
pub async fn verify(hash: Option<PasswordHash>, password: &str) -> Result<bool> {
    with_hasher(password, |password| match hash {
        Some(hash) => Ok(Argon2::default().verify_password(password, &phc::PasswordHash::new(&hash.0)?).is_ok()),
        None => Ok(Argon2::default().hash_password(password).map(|_| false)?),
    })
    .await
}

async fn with_hasher<T: Send + 'static>(
    password: &str,
    work: impl FnOnce(&[u8]) -> anyhow::Result<T> + Send + 'static,
) -> Result<T> {
    let permit = tokio::time::timeout(WAIT_FOR_HASHER, HASHERS.acquire()).await.map_err(|_| Refusal::Busy)?;
    // Keyboards differ in how they compose an accent.
    let password: String = password.nfkc().collect();
    let done = tokio::task::spawn_blocking(move || {
        // Held by the work itself, which goes on if the request is dropped.
        let _permit = permit;
        work(password.as_bytes())
    });
    Ok(done.await.context("hashing a password").flatten().map_err(Fault::Internal)?)
}

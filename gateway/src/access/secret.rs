//! Secrets that are shown once and stored as a hash.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

/// 256 random bits behind a prefix that says what they are for, which helps people and secret scanners.
pub struct Secret(String);

impl Secret {
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}_{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())))
    }

    pub fn hash(&self) -> SecretHash {
        SecretHash::of(&self.0)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

/// A fast hash is enough: the secret is random, so there is nothing to guess.
#[derive(Clone, Copy, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent, no_pg_array)]
pub struct SecretHash([u8; 32]);

impl SecretHash {
    pub fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }

    /// The hash of the token in the value of an `Authorization` header.
    pub fn of_bearer(authorization: &[u8]) -> Option<Self> {
        let (scheme, token) = str::from_utf8(authorization).ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| Self::of(token.trim()))
    }
}

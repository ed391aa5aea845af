//! The environment variables of both programs, so that a mistyped one does not pass for an unset one.

const KNOWN: &[&str] = &[
    "SASHA_BRAVE_KEY",
    "SASHA_COMPANIES_HOUSE_KEY",
    "SASHA_DATABASE_CONNECTIONS",
    "SASHA_DATABASE_URL",
    "SASHA_DATA_DIR",
    "SASHA_LISTEN",
    "SASHA_LOG",
    "SASHA_METRICS_LISTEN",
    "SASHA_MODEL",
    "SASHA_MODEL_KEY",
    "SASHA_MODEL_URL",
    "SASHA_OAUTH_MIRRORS",
    "SASHA_POSTGRES_BIN",
    "SASHA_PUBLIC_URL",
    "SASHA_QUERY_SECONDS",
    "SASHA_REQUESTS_PER_PERSON",
    "SASHA_SEARXNG_URL",
    "SASHA_TAVILY_KEY",
    "SASHA_TOKEN",
    "SASHA_URL",
    "SASHA_WORKER_CONTACT",
    "SASHA_WORKER_MIRRORS",
    "SASHA_WORKER_OFFLINE",
    "SASHA_WORKER_PACE_MIRRORS",
    "SASHA_WORKER_TOKEN",
];

/// Only near misses: a script or Kubernetes may well set other names that start alike.
pub fn warn_of_typos() {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|name| !KNOWN.contains(&name.as_str())) {
        if let Some(meant) = KNOWN.iter().find(|known| strsim::osa_distance(&name.to_uppercase(), known) <= 2) {
            tracing::warn!("{name} is set, and has no effect; did you mean {meant}?");
        }
    }
}

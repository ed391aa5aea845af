//! Points one of PostgreSQL's own programs at the database that a URL names.

use percent_encoding::percent_decode_str;
use sqlx::postgres::PgConnectOptions;
use tokio::process::Command;
use url::Url;

/// The variable for a parameter of the URL, in each spelling that the gateway takes.
fn variable(parameter: &str) -> Option<&'static str> {
    Some(match parameter {
        "hostaddr" => "PGHOSTADDR",
        "options" => "PGOPTIONS",
        "password" => "PGPASSWORD",
        "sslmode" | "ssl-mode" => "PGSSLMODE",
        "sslrootcert" | "ssl-root-cert" | "ssl-ca" => "PGSSLROOTCERT",
        "sslcert" | "ssl-cert" => "PGSSLCERT",
        "sslkey" | "ssl-key" => "PGSSLKEY",
        _ => return None,
    })
}

/// By variables, which other users cannot see as they can arguments.
pub fn point(command: &mut Command, url: &str) -> anyhow::Result<()> {
    let (options, url): (PgConnectOptions, Url) = (url.parse()?, url.parse()?);
    let host = options.get_host().trim_matches(['[', ']']);
    command
        // A service's entry would outrank all of these.
        .env_remove("PGSERVICE")
        .env("PGHOST", options.get_socket().map_or(host.as_ref(), |socket| socket.as_os_str()))
        .env("PGPORT", options.get_port().to_string())
        .env("PGUSER", options.get_username())
        .env("PGDATABASE", options.get_database().unwrap_or_default());
    if let Some(password) = url.password() {
        command.env("PGPASSWORD", &*percent_decode_str(password).decode_utf8()?);
    }
    command.envs(url.query_pairs().filter_map(|(parameter, value)| Some((variable(&parameter)?, value.into_owned()))));
    Ok(())
}

//! The database's URL in the terms of PostgreSQL's own programs.

use std::ffi::OsString;

use percent_encoding::percent_decode_str;
use sqlx::postgres::PgConnectOptions;
use url::Url;

/// The parameters of a URL that are passed on, and the variable for each.
const PARAMETERS: [(&str, &str); 6] = [
    ("password", "PGPASSWORD"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("options", "PGOPTIONS"),
];

/// Variables that lead to the database. Unlike arguments, other users cannot see them.
pub fn variables(url: &str) -> anyhow::Result<Vec<(&'static str, OsString)>> {
    let (options, url): (PgConnectOptions, Url) = (url.parse()?, url.parse()?);
    let host = options.get_socket().map_or(options.get_host().as_ref(), |socket| socket.as_os_str());
    let mut variables = vec![
        ("PGHOST", host.to_owned()),
        ("PGPORT", options.get_port().to_string().into()),
        ("PGUSER", options.get_username().into()),
        ("PGDATABASE", options.get_database().unwrap_or_default().into()),
    ];
    if let Some(password) = url.password() {
        variables.push(("PGPASSWORD", percent_decode_str(password).decode_utf8()?.as_ref().into()));
    }
    for (key, value) in url.query_pairs() {
        let variable = PARAMETERS.iter().find(|(parameter, _)| *parameter == key);
        variables.extend(variable.map(|&(_, name)| (name, value.as_ref().into())));
    }
    Ok(variables)
}

//! Why an OAuth request is refused. The text is the `error_description`, and [`Refusal::code`] the `error`.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is missing")]
    Missing(&'static str),
    #[error("{0}")]
    Malformed(String),
    #[error("PKCE is required: send a code_challenge with code_challenge_method=S256")]
    Challenge,
    #[error("the only response_type is code")]
    ResponseType,
    #[error("the grant types are authorization_code and refresh_token")]
    GrantType,
    #[error("the only resource here is {0}")]
    Target(String),
    #[error("the person did not approve the request")]
    Denied,

    #[error("the client is not known here; remove the connection in the client and add it again")]
    UnknownClient,
    #[error("the client's secret is wrong or missing")]
    ClientSecret,
    #[error("the redirect_uri is not one that the client registered")]
    RedirectNotRegistered,
    #[error("a redirect URI must be https, http on loopback or an app's own scheme, with no fragment or password")]
    RedirectInvalid,
    #[error("{0}")]
    Metadata(String),
    #[error("the client's metadata document cannot be used: {0}")]
    Document(String),

    #[error("the code is unknown, has expired or belongs to another request")]
    Code,
    #[error("the code_verifier does not fit the code_challenge")]
    Verifier,
    #[error("the refresh token is unknown, expired or revoked")]
    RefreshToken,
    #[error("it was used before, so the connection is revoked; sign in again")]
    Reused,
}

impl crate::error::Refusal for Refusal {}

impl Refusal {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Missing(_) | Self::Malformed(_) | Self::Challenge | Self::RedirectNotRegistered => "invalid_request",
            Self::ResponseType => "unsupported_response_type",
            Self::GrantType => "unsupported_grant_type",
            Self::Target(_) => "invalid_target",
            Self::Denied => "access_denied",
            Self::UnknownClient | Self::ClientSecret | Self::Document(_) => "invalid_client",
            Self::RedirectInvalid => "invalid_redirect_uri",
            Self::Metadata(_) => "invalid_client_metadata",
            Self::Code | Self::Verifier | Self::RefreshToken | Self::Reused => "invalid_grant",
        }
    }

    /// The text in the few characters that RFC 6749 allows there.
    pub fn description(&self) -> String {
        self.to_string().replace(|c| !matches!(c, ' '..='~') || matches!(c, '"' | '\\'), "'")
    }
}

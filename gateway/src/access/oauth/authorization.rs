//! A client's request for access, and the answer that the person's browser takes back to it.

use std::time::Duration;

use serde::Deserialize;
use url::Url;

use super::{Client, Destination, Documents, Refusal, Result, check_resource, redirect};
use crate::access::{Caller, Need, Scope, Secret};
use crate::db::Db;
use crate::error::Fault;

const CODE_LIFETIME: Duration = Duration::from_mins(5);

/// The parameters of an authorization request.
#[derive(Deserialize)]
pub struct Request {
    client_id: Option<String>,
    redirect_uri: Option<String>,
    response_type: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    scope: Option<String>,
    state: Option<String>,
    resource: Option<String>,
}

/// A request from a known client with one of its own redirect URIs. Only such a request may be answered there.
pub struct Authorization {
    pub client: Client,
    pub destination: Destination,
    redirect_uri: Url,
    request: Request,
    issuer: String,
}

/// Whether the consent page shows the box for research.
pub fn may_offer_research(caller: &Caller) -> bool {
    caller.meets(&[Need::Member, Need::ResearchAllowed])
}

impl Authorization {
    /// `issuer` is the gateway's public URL.
    pub async fn identify(db: &Db, documents: &Documents, issuer: &str, request: Request) -> Result<Self> {
        let id = request.client_id.as_deref().ok_or(Refusal::Missing("client_id"))?;
        let client = Client::find(db, documents, id).await?;
        let uri = match (&request.redirect_uri, &client.redirect_uris[..]) {
            (Some(uri), registered) if registered.iter().any(|known| redirect::matches(known, uri)) => uri,
            (Some(_), _) => return Err(Refusal::RedirectNotRegistered.into()),
            (None, [only]) => only,
            (None, _) => return Err(Refusal::Missing("redirect_uri").into()),
        };
        let (redirect_uri, destination) = redirect::parse(uri).ok_or(Refusal::RedirectInvalid)?;
        Ok(Self { client, destination, redirect_uri, request, issuer: issuer.to_owned() })
    }

    /// Checks the rest of the request, and returns the scopes that an approval gives, research apart.
    ///
    /// Clients ask for scopes of their own, such as `offline_access`: those are ignored.
    pub fn scopes(&self) -> std::result::Result<Vec<Scope>, Refusal> {
        let request = &self.request;
        if request.response_type.as_deref().ok_or(Refusal::Missing("response_type"))? != "code" {
            return Err(Refusal::ResponseType);
        }
        let is_sha256 = |text: &str| {
            text.len() == 43 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
        };
        if request.code_challenge_method.as_deref() != Some("S256")
            || !request.code_challenge.as_deref().is_some_and(is_sha256)
        {
            return Err(Refusal::Challenge);
        }
        check_resource(request.resource.as_deref(), &self.audience())?;
        let asked_for =
            |scope: &Scope| request.scope.iter().flat_map(|all| all.split(' ')).any(|it| it == scope.name());
        let scopes: Vec<Scope> = Scope::DEFAULT.iter().copied().filter(asked_for).collect();
        Ok(if scopes.is_empty() { Scope::DEFAULT.to_vec() } else { scopes })
    }

    /// Records the person's approval, and returns where to send them with the code.
    pub async fn approve(&self, db: &Db, caller: &Caller, with_research: bool) -> Result<Url> {
        let mut scopes = self.scopes()?;
        scopes.extend((with_research && may_offer_research(caller)).then_some(Scope::RunContained));
        let code = Secret::generate("sasha_code");
        self.store(db, caller, &code, &scopes).await?;
        Ok(self.answer(&[("code", code.reveal())]))
    }

    /// Where to send the person so that the client learns of the refusal.
    pub fn refuse(&self, refusal: &Refusal) -> Url {
        self.answer(&[("error", refusal.code()), ("error_description", &refusal.description())])
    }

    /// Anyone can register any site, and could have it reached through a link to this gateway. So until someone has
    /// approved such a client, only a person's own click leads there.
    pub fn may_redirect_unasked(&self) -> bool {
        self.client.approved || matches!(self.destination, Destination::Loopback(_))
    }

    async fn store(&self, db: &Db, caller: &Caller, code: &Secret, scopes: &[Scope]) -> std::result::Result<(), Fault> {
        let mut tx = db.begin().await?;
        let sql = "WITH expired AS (DELETE FROM oauth_codes WHERE person_id = $3 AND expires_at < now()),
                        client AS (UPDATE oauth_clients SET approved = true WHERE id = $2)
                   INSERT INTO oauth_codes (hash, client_id, person_id, redirect_uri, challenge, resource, scopes, expires_at)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8)";
        let query = sqlx::query(sql).bind(code.hash()).bind(&self.client.id).bind(caller.person_id);
        let query = query.bind(self.redirect_uri.as_str()).bind(&self.request.code_challenge).bind(self.audience());
        query.bind(scopes).bind(CODE_LIFETIME).execute(&mut *tx).await?;
        caller.confirm(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    fn audience(&self) -> String {
        format!("{}/mcp", self.issuer)
    }

    /// With `iss` (RFC 9207), so that a client of several servers cannot be made to send one's code to another.
    fn answer(&self, parameters: &[(&str, &str)]) -> Url {
        let mut url = self.redirect_uri.clone();
        let state = self.request.state.as_deref().map(|state| ("state", state));
        url.query_pairs_mut().extend_pairs(parameters).extend_pairs(state).append_pair("iss", &self.issuer);
        url
    }
}

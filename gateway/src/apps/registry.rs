//! Finds the apps that a caller may use. Their snapshot names each app's installed version, and a version's package
//! never changes, so it is read and parsed once.

use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;
use sqlx::PgExecutor;
use sqlx::types::Json;

use super::model::{App, AppTool, Files};
use super::package;
use super::refusal::{Refusal, Result};
use crate::access::{AppAccess, Caller, Scope};
use crate::db::Db;
use crate::error::Fault;

static PARSED: LazyLock<Cache<i64, Arc<App>>> = LazyLock::new(|| Cache::new(1024));

/// The app as it is installed now.
pub(super) async fn read(db: impl PgExecutor<'_>, id: &str) -> std::result::Result<Option<App>, Fault> {
    let query = sqlx::query_as::<_, (Json<Files>, i64)>("SELECT files, version FROM apps WHERE id = $1").bind(id);
    let Some((Json(files), version)) = query.fetch_optional(db).await? else { return Ok(None) };
    Ok(Some(
        package::parse(files, version).map_err(|flaw| anyhow::anyhow!("the installed app {id} is broken: {flaw}"))?,
    ))
}

/// If the app has been upgraded or removed since the snapshot, the next authority guard says so.
async fn load(db: &Db, id: &str, version: i64) -> std::result::Result<Option<Arc<App>>, Fault> {
    if let Some(app) = PARSED.get(&version) {
        return Ok(Some(app));
    }
    Ok(read(db, id).await?.map(Arc::new).inspect(|app| PARSED.insert(app.version, app.clone())))
}

pub async fn granted(db: &Db, caller: &Caller) -> std::result::Result<Vec<Arc<App>>, Fault> {
    let mut apps = Vec::new();
    for (id, grant) in caller.apps.iter().filter(|(_, grant)| grant.access.is_some() && caller.holds(Scope::AppsInvoke))
    {
        apps.extend(load(db, id, grant.version).await?);
    }
    Ok(apps)
}

pub async fn find(db: &Db, caller: &Caller, id: &str) -> Result<Arc<App>> {
    let grant = caller.apps.get(id).filter(|grant| grant.access.is_some() && caller.holds(Scope::AppsInvoke));
    Ok(load(db, id, grant.ok_or(Refusal::AccessDenied)?.version).await?.ok_or(Refusal::AccessDenied)?)
}

pub async fn find_managed(db: &Db, caller: &Caller, id: &str) -> Result<Arc<App>> {
    caller.apps.get(id).filter(|grant| grant.access == Some(AppAccess::Manage)).ok_or(Refusal::AccessDenied)?;
    find(db, caller, id).await
}

/// `None` where the tool does not exist for this caller. Someone whose access was withdrawn is told that instead.
pub async fn find_tool(db: &Db, caller: &Caller, name: &str) -> Result<Option<(Arc<App>, AppTool)>> {
    let Some((spelled, _)) = name.strip_prefix("app__").and_then(|rest| rest.split_once("__")) else { return Ok(None) };
    let is_named = |id: &str| id.bytes().map(|byte| if byte == b'-' { b'_' } else { byte }).eq(spelled.bytes());
    let Some((id, grant)) = caller.apps.iter().find(|(id, _)| is_named(id) && caller.holds(Scope::AppsInvoke)) else {
        return Ok(None);
    };
    let Some(app) = load(db, id, grant.version).await? else { return Ok(None) };
    match app.tools.get(name).copied() {
        Some(_) if grant.access.is_none() => Err(Refusal::AccessDenied.into()),
        tool => Ok(tool.map(|tool| (app, tool))),
    }
}

//! `sasha doctor`: what is wrong with this instance, and what to do about it.

use anyhow::ensure;
use serde::Serialize;
use serde_json::json;

use super::{Format, Instance, Report};
use crate::access::{Role, people};
use crate::db::backup::Archivist;
use crate::db::{Db, schema};
use crate::named_enum;
use crate::settings::Settings;
use crate::surveys::workers::{self, WorkerState};

named_enum! {
    pub enum Verdict {
        Ok = "ok",
        /// Something that people may want will not work.
        Warning = "warning",
        /// Data is at risk, or nothing will work.
        Failure = "failure",
    }
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    verdict: Verdict,
    detail: String,
}

/// A verdict with its detail. An error is a failure.
type Finding = anyhow::Result<(Verdict, String)>;

pub async fn run(instance: &Instance, format: Format) -> anyhow::Result<Report> {
    let findings = match instance.db().await {
        Ok(db) => vec![
            ("database", database(instance, db).await),
            ("durability", durability(db).await),
            ("notifications", notifications(db).await),
            ("backups", backups(instance).await),
            ("people", admins(db).await),
            ("switches", switches(db).await),
            ("workers", live_workers(db).await),
            ("sandbox", sandbox().await),
        ],
        Err(error) => vec![("database", Err(error))],
    };
    let checks = Vec::from_iter(findings.into_iter().map(|(check, finding)| {
        let (verdict, detail) = finding.unwrap_or_else(|error| (Verdict::Failure, format!("{error:#}")));
        Check { check, verdict, detail }
    }));
    let failure = checks.iter().find(|check| check.verdict == Verdict::Failure);
    let table = Report::table(&checks, &["check", "verdict", "detail"], "");
    table.with_json(json!({ "ok": failure.is_none(), "checks": checks })).print(format)?;
    failure.map_or(Ok(Report::nothing()), |check| Err(anyhow::anyhow!("{}", check.detail)))
}

fn ok(detail: impl Into<String>) -> Finding {
    Ok((Verdict::Ok, detail.into()))
}

fn warning(detail: impl Into<String>) -> Finding {
    Ok((Verdict::Warning, detail.into()))
}

async fn database(instance: &Instance, db: &Db) -> Finding {
    let sql = "SELECT split_part(current_setting('server_version'), ' ', 1),
                      pg_size_pretty(pg_database_size(current_database())),
                      (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL),
                      current_setting('max_connections')::bigint";
    let (version, size, used, most): (String, String, i64, i64) = sqlx::query_as(sql).fetch_one(db).await?;
    let place = match instance.cluster() {
        Some(_) => format!("in {}", Instance::data_dir()?.display()),
        None => "at SASHA_DATABASE_URL".to_owned(),
    };
    let detail =
        format!("PostgreSQL {version} {place}, schema {}, {size}, {used} of {most} connections", schema::latest());
    match used * 10 > most * 9 {
        true => warning(format!("{detail}; raise max_connections or lower `serve --connections`")),
        false => ok(detail),
    }
}

async fn durability(db: &Db) -> Finding {
    let sql = "SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'";
    let off: Vec<String> = sqlx::query_scalar(sql).fetch_all(db).await?;
    ensure!(off.is_empty(), "a crash can lose acknowledged changes; turn on {} in PostgreSQL", off.join(" and "));
    ok("a commit waits for the disk")
}

async fn notifications(db: &Db) -> Finding {
    match db.is_behind_transaction_pooler().await? {
        true => warning("a pooler in transaction mode passes none on, so runs and live pages wait for a poll"),
        false => ok("each connection has a session of its own, so LISTEN works"),
    }
}

async fn backups(instance: &Instance) -> Finding {
    match Archivist::connect(&instance.url().await?, &Instance::data_dir().unwrap_or_default()).await {
        Ok(_) => ok("pg_dump of the server's version is installed"),
        Err(error) => warning(format!("{error:#}")),
    }
}

async fn admins(db: &Db) -> Finding {
    let people = people::list(db).await?;
    let active = || people.iter().filter(|person| person.active);
    let researchers = active().filter(|person| person.role == Role::Member && person.research).count();
    match active().any(|person| person.role == Role::Admin) {
        true => ok(format!("{} active, {researchers} allowed research", active().count())),
        false => warning("there is no admin; add one with `sasha user add EMAIL --role admin`"),
    }
}

async fn switches(db: &Db) -> Finding {
    let settings = Settings::load(db).await?;
    match (settings.any_writing(), settings.research_enabled) {
        (true, true) => ok("writing and research are on"),
        (true, false) => ok("writing is on; `sasha settings set research.enabled true` turns research on"),
        (false, false) => ok("documents are read-only; `sasha settings set writing.home true` turns writing on"),
        (false, true) => warning("research needs writing; turn it on with `sasha settings set writing.home true`"),
    }
}

async fn live_workers(db: &Db) -> Finding {
    if let Some(why) = workers::why_none_can_work(db).await? {
        return match Settings::load(db).await?.research_enabled {
            true => warning(format!("{why} Start `sasha serve --worker` or `sasha-worker`.")),
            false => ok("none is needed while research is off"),
        };
    }
    let live = Vec::from_iter(workers::list(db).await?.into_iter().filter(|worker| worker.state == WorkerState::Live));
    let (slots, modelled) =
        (live.iter().map(|w| w.slots).sum::<i64>(), live.iter().filter(|w| w.model.is_some()).count());
    ok(format!("{} live, with {slots} slots; {modelled} with a model", live.len()))
}

/// This machine may be for gateways only, so a sandbox that does not work here is no failure.
async fn sandbox() -> Finding {
    let program = std::env::current_exe()?.with_file_name("sasha-worker");
    match tokio::process::Command::new(&program).arg("check").env_clear().output().await {
        Ok(output) if output.status.success() => ok("a worker can run on this machine"),
        Ok(output) => warning(String::from_utf8_lossy(&output.stderr).trim()),
        Err(error) => warning(format!("cannot run {}: {error}", program.display())),
    }
}

//! Finding and opening the database that a command works on.

use std::path::PathBuf;

use anyhow::Context;
use tokio::sync::OnceCell;

use crate::db::cluster::Cluster;
use crate::db::schema::{self, Older};
use crate::db::{Db, Limits};

#[derive(Default)]
pub struct Instance {
    cluster: OnceCell<Cluster>,
    db: OnceCell<Db>,
}

impl Instance {
    pub fn data_dir() -> anyhow::Result<PathBuf> {
        let chosen = std::env::var_os("SASHA_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let default = || Some(directories::ProjectDirs::from("", "", "sasha")?.data_dir().to_owned());
        chosen.or_else(default).context("this user has no home folder; set SASHA_DATA_DIR or SASHA_DATABASE_URL")
    }

    /// The database's URL, with the private cluster started if that is the one. The schema is left as it is.
    pub async fn url(&self) -> anyhow::Result<String> {
        match std::env::var("SASHA_DATABASE_URL") {
            Ok(url) if !url.is_empty() => Ok(url),
            _ => Ok(self.cluster.get_or_try_init(async || Cluster::join(&Self::data_dir()?).await).await?.url()),
        }
    }

    /// The private cluster, if it is in use.
    pub fn cluster(&self) -> Option<&Cluster> {
        self.cluster.get()
    }

    /// The database, set up if it is empty.
    pub async fn db(&self) -> anyhow::Result<&Db> {
        self.open(Older::Refuse, Limits::FOR_COMMANDS).await
    }

    pub async fn open(&self, older: Older, limits: Limits) -> anyhow::Result<&Db> {
        let open = async || {
            let db = Db::new(&self.url().await?, limits)?;
            schema::prepare(&db, older).await.map(|()| db)
        };
        self.db.get_or_try_init(open).await
    }

    pub async fn close(self) -> anyhow::Result<()> {
        drop(self.db);
        match self.cluster.into_inner() {
            Some(cluster) => cluster.leave().await.context("cannot stop the private database"),
            None => Ok(()),
        }
    }
}

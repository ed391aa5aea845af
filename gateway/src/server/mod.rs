//! The running gateway: what its doors share, and the HTTP server that holds them.

mod health;
pub mod lanes;
pub mod local_worker;
pub mod metrics;
mod requests;
mod site;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::lanes::Lanes;
pub use self::site::{DEFAULT_ADDRESS, Site};
use crate::access::{Callers, oauth};
use crate::db::Db;
use crate::knowledge::{Batcher, Recent};

/// How long requests under way may take to finish once the gateway is stopping.
const GRACE: Duration = Duration::from_secs(10);

pub struct Gateway {
    pub db: Db,
    pub writes: Batcher,
    pub recent: Recent,
    pub callers: Callers,
    pub lanes: Lanes,
    pub site: Site,
    pub client_documents: oauth::Documents,
    /// Cancelled when the gateway stops. Long polls and event streams end on it.
    pub stopping: CancellationToken,
}

impl Gateway {
    pub fn new(db: Db, site: Site, client_documents: oauth::Documents, requests_per_person: usize) -> Arc<Self> {
        Arc::new(Self {
            writes: Batcher::new(db.clone()),
            recent: Recent::default(),
            callers: Callers::new(db.clone()),
            lanes: Lanes::new(db.clone(), requests_per_person),
            db,
            site,
            client_documents,
            stopping: CancellationToken::new(),
        })
    }

    /// Serves until [`Gateway::stopping`] is cancelled.
    pub async fn serve(self: Arc<Self>, listener: TcpListener) -> std::io::Result<()> {
        self.start_background_work();
        // Without this, each event on a stream waits 40 ms for the last one's acknowledgement.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let service = self.router().into_make_service_with_connect_info::<std::net::SocketAddr>();
        let server = axum::serve(listener, service).with_graceful_shutdown(self.stopping.clone().cancelled_owned());
        let out_of_grace = async {
            self.stopping.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            result = server => result,
            () = out_of_grace => Ok(()),
        }
    }

    fn router(self: &Arc<Self>) -> Router {
        Router::new()
            .merge(health::router(self.clone()))
            .merge(crate::mcp::router(self.clone()))
            .merge(crate::web::router(self.clone()))
            .merge(crate::fleet::router(self.clone()))
            .layer(axum::middleware::from_fn_with_state(self.clone(), requests::attend))
    }

    fn start_background_work(self: &Arc<Self>) {
        self.until_stopped(|gateway| async move { gateway.db.listen().await });
        self.until_stopped(|gateway| crate::search::keep_up(gateway.db.clone()));
        self.until_stopped(|gateway| async move { crate::surveys::sweep(&gateway.db).await });
        self.until_stopped(|gateway| async move { crate::housekeeping::keep_house(&gateway.db).await });
    }

    fn until_stopped<F: Future<Output: Send> + Send + 'static>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) {
        tokio::spawn(self.stopping.clone().run_until_cancelled_owned(work(self.clone())));
    }
}

//! The supervisor's side of the channel: it serves one researcher, and trusts nothing that it says.

mod findings;
mod inbox;

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, anyhow, bail, ensure};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use sasha_shared::protocol::{Ending, Stage};
use serde::Serialize;
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use self::findings::Findings;
pub use self::findings::Outcome;
use super::run::Run;
use crate::broker::Broker;
use crate::channel::{Answered, Asked, Brief, Released, Request, frame};
use crate::sandbox::{Folder, Job, Sandbox};

/// The most memory that a researcher can tie up here, in requests under way and in answers that it has not read.
const MAX_HELD_BYTES: usize = 48 * 1024 * 1024;
/// What a request under way takes beside its own bytes.
const REQUEST_OVERHEAD_BYTES: usize = 16 * 1024;

/// Runs a researcher to its end or to the deadline. When this returns, its processes are killed and its folder is gone.
pub async fn research(run: &Run) -> Outcome {
    let mut findings = Findings::new(&run.assignment.wanted);
    let session = AssertUnwindSafe(supervise(run, &mut findings)).catch_unwind();
    let ending = match tokio::time::timeout_at(run.deadline, session).await {
        Ok(Ok(Ok(ending))) => ending,
        Ok(failure) => {
            let error = failure.ok().and_then(Result::err).unwrap_or_else(|| anyhow!("the broker panicked"));
            tracing::error!("a run failed: {error:#}");
            Ending::Internal
        }
        Err(_) => Ending::Timeout,
    };
    findings.conclude(ending)
}

async fn supervise(run: &Run, findings: &mut Findings) -> anyhow::Result<Ending> {
    let outside = &run.supervisor.outside;
    let folder = Folder::new().context("could not make the run's folder")?;
    let mut researcher = Sandbox::start(Job::Research, &folder).await?;
    let brief = Brief {
        identity: run.assignment.identity.clone(),
        wanted: run.assignment.wanted.clone(),
        has_model: outside.model_name().is_some(),
        has_search: outside.has_search(),
        registries: outside.registries(),
        token_allowance: run.assignment.token_allowance,
    };
    researcher.send(&brief).await?;

    let broker = Broker::new(outside, &run.tally, &folder, run.deadline);
    let session = Session { run, broker, folder: &folder, held_bytes: AtomicUsize::new(0) };
    let ending = session.serve(&mut researcher.socket, findings).await;
    let exit = researcher.stop().await?;
    ending.with_context(|| format!("the researcher ended with {exit}"))
}

struct Session<'a> {
    run: &'a Run,
    broker: Broker<'a>,
    folder: &'a Folder,
    held_bytes: AtomicUsize,
}

type Answering<'a> = BoxFuture<'a, serde_json::Result<Vec<u8>>>;

impl Session<'_> {
    /// Reads and writes side by side: the researcher blocks on either, and would never get to the other.
    async fn serve(&self, socket: &mut UnixStream, findings: &mut Findings) -> anyhow::Result<Ending> {
        let (reader, mut writer) = socket.split();
        let (answers, mut unsent) = mpsc::unbounded_channel::<Vec<u8>>();
        let write = async {
            // A failure is the reader's to report. The researcher may have sent its ending and left.
            while let Some(answer) = unsent.recv().await
                && frame::write_async(&mut writer, &answer).await.is_ok()
            {
                self.held_bytes.fetch_sub(answer.len(), Ordering::Relaxed);
            }
            std::future::pending().await
        };
        let read = async {
            let mut inbox = std::pin::pin!(inbox::requests(reader));
            let mut under_way = FuturesUnordered::new();
            loop {
                tokio::select! {
                    message = inbox.next() => {
                        let (Asked { id, request }, bytes) = message.context("it did not say how the run ended")??;
                        if let Request::End(ending) = request {
                            return Ok(ending);
                        }
                        if let Some(answering) = self.accept(id, request, findings).await? {
                            let held = self.hold(bytes + REQUEST_OVERHEAD_BYTES)?;
                            under_way.push(answering.map(move |answer| (answer, held)));
                        }
                    }
                    Some((answer, held)) = under_way.next() => {
                        let answer = answer?;
                        self.held_bytes.fetch_sub(held, Ordering::Relaxed);
                        self.hold(answer.len())?;
                        answers.send(answer)?;
                    }
                }
            }
        };
        tokio::select! { ending = read => ending, never = write => never }
    }

    async fn accept(
        &self,
        id: u32,
        request: Request,
        findings: &mut Findings,
    ) -> anyhow::Result<Option<Answering<'_>>> {
        let broker = &self.broker;
        Ok(Some(match request {
            Request::Fetch(fetch) => answer(id, broker.fetch(fetch)),
            Request::Sitemaps(sitemaps) => answer(id, broker.sitemaps(sitemaps)),
            Request::Search(search) => answer(id, broker.search(search)),
            Request::Lookup(lookup) => answer(id, broker.look_up(lookup)),
            Request::Ask(ask) => answer(id, broker.ask(ask)),
            Request::TokensLeft(_) => answer(id, async { self.run.tally.tokens_left() }),
            Request::CloseWeb(_) => answer(id, std::future::ready(self.release_private(findings).await?)),
            Request::Draft(draft) => {
                let verdict = findings.add_draft(draft, |markdown, siblings| broker.finish_draft(markdown, siblings));
                self.run.tally.update_progress(|progress| progress.documents_drafted = findings.drafted());
                answer(id, std::future::ready(verdict))
            }
            Request::Warn(warning) => {
                findings.warn(&warning);
                return Ok(None);
            }
            Request::Panic(place) => bail!("it panicked at {:?}", place.chars().take(200).collect::<String>()),
            Request::End(_) => return Ok(None),
        }))
    }

    /// The order is the promise: the web is closed before anything private is even asked for.
    async fn release_private(&self, findings: &mut Findings) -> anyhow::Result<Released> {
        self.broker.close_web();
        self.run.tally.update_progress(|progress| progress.stage = Stage::Drafting);
        let private = self.run.private().await?;
        let mut files = Vec::new();
        for (name, text) in private.documents {
            match self.folder.add(&name, &text) {
                Ok(()) => files.push(name),
                Err(error) => findings.warn(&format!("A document of the brain could not be compared: {error}.")),
            }
        }
        findings.allow_links_to(&files);
        Ok(Released { owner_notes: private.owner_notes, files })
    }

    fn hold(&self, bytes: usize) -> anyhow::Result<usize> {
        let held = self.held_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        ensure!(held <= MAX_HELD_BYTES, "it had too many requests and unread answers");
        Ok(bytes)
    }
}

fn answer<'a>(id: u32, reply: impl Future<Output: Serialize> + Send + 'a) -> Answering<'a> {
    reply
        .map(move |reply| serde_json::to_vec(&Answered { id, reply: serde_json::value::to_raw_value(&reply)? }))
        .boxed()
}

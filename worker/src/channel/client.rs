//! The researcher's end of the channel. It blocks and has no threads; requests run side by side in the broker.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;

use sasha_shared::protocol::{Ending, Private};
use serde_json::value::RawValue;

use super::{Answered, Asked, Brief, Call, CloseWeb, Request, frame};

/// An `io::Error` from any method means that the supervisor is gone: pass it up with `?`.
pub struct Broker {
    socket: File,
    next_id: u32,
    /// Answers that arrived while another was waited for.
    arrived: BTreeMap<u32, Box<RawValue>>,
}

/// A request that is under way.
#[must_use]
pub struct Pending<C> {
    id: u32,
    call: PhantomData<C>,
}

impl Broker {
    pub fn connect(mut socket: File) -> io::Result<(Self, Brief)> {
        let brief: Brief = frame::read_json(&mut socket)?;
        Ok((Self { socket, next_id: 0, arrived: BTreeMap::new() }, brief))
    }

    /// Starts a request and returns at once.
    pub fn start<C: Call>(&mut self, call: C) -> io::Result<Pending<C>> {
        Ok(Pending { id: self.send(call.into())?, call: PhantomData })
    }

    pub fn wait<C: Call>(&mut self, pending: Pending<C>) -> io::Result<C::Reply> {
        loop {
            if let Some(reply) = self.arrived.remove(&pending.id) {
                return Ok(serde_json::from_str(reply.get())?);
            }
            self.receive()?;
        }
    }

    /// Takes out of `pending` whichever request ends first, with the caller's tag for it. `None` if it is empty.
    pub fn wait_any<T, C: Call>(&mut self, pending: &mut Vec<(T, Pending<C>)>) -> io::Result<Option<(T, C::Reply)>> {
        while !pending.is_empty() {
            if let Some(index) = pending.iter().position(|(_, request)| self.arrived.contains_key(&request.id)) {
                let (tag, request) = pending.remove(index);
                return Ok(Some((tag, self.wait(request)?)));
            }
            self.receive()?;
        }
        Ok(None)
    }

    pub fn call<C: Call>(&mut self, call: C) -> io::Result<C::Reply> {
        let pending = self.start(call)?;
        self.wait(pending)
    }

    /// Runs the requests side by side, and gives the answers in the same order.
    pub fn call_all<C: Call>(&mut self, calls: impl IntoIterator<Item = C>) -> io::Result<Vec<C::Reply>> {
        let pending = calls.into_iter().map(|call| self.start(call)).collect::<io::Result<Vec<_>>>()?;
        pending.into_iter().map(|request| self.wait(request)).collect()
    }

    /// Closes the web for good, then reads the owner's notes and the copies of the brain's documents.
    pub fn close_web(&mut self) -> io::Result<Private> {
        let released = self.call(CloseWeb)?;
        let mut documents = BTreeMap::new();
        for name in released.files {
            let mut text = String::new();
            File::open(&name)?.read_to_string(&mut text)?;
            documents.insert(name, text);
        }
        Ok(Private { owner_notes: released.owner_notes, documents })
    }

    /// Adds a line to the receipt's warnings. It is kept even if the run is stopped later.
    pub fn warn(&mut self, warning: impl Into<String>) -> io::Result<()> {
        self.send(Request::Warn(warning.into())).map(drop)
    }

    pub fn end(&mut self, ending: Ending) -> io::Result<()> {
        self.send(Request::End(ending)).map(drop)
    }

    fn send(&mut self, request: Request) -> io::Result<u32> {
        self.next_id += 1;
        frame::write_json(&mut self.socket, &Asked { id: self.next_id, request })?;
        Ok(self.next_id)
    }

    fn receive(&mut self) -> io::Result<()> {
        let Answered { id, reply } = frame::read_json(&mut self.socket)?;
        self.arrived.insert(id, reply);
        Ok(())
    }
}

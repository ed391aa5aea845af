//! How a message lies on the socket: its length in four big-endian bytes, then that many bytes.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::codec::LengthDelimitedCodec;

/// The longest message that a researcher may send.
pub const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// The supervisor's reader. It refuses a message above `limit` on its length alone.
pub fn codec(limit: usize) -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().max_frame_length(limit).new_codec()
}

/// Reads one frame, inside the sandbox. Its sender is the supervisor, so the length is trusted.
pub fn read(socket: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn read_json<T: DeserializeOwned>(socket: &mut impl Read) -> io::Result<T> {
    Ok(serde_json::from_slice(&read(socket)?)?)
}

pub fn write_json(socket: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = serde_json::to_vec(message)?;
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    socket.write_all(&length.to_be_bytes())?;
    socket.write_all(&bytes)
}

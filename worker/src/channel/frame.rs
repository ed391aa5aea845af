//! How a message lies on the socket: its length in four big-endian bytes, then that many bytes.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};

/// The longest message that a researcher may send.
pub const MAX_REQUEST_BYTES: usize = 1024 * 1024;

/// The supervisor's reader. It refuses a message above `limit` on its length alone.
pub fn reader<R: AsyncRead>(socket: R, limit: usize) -> FramedRead<R, LengthDelimitedCodec> {
    LengthDelimitedCodec::builder().max_frame_length(limit).new_read(socket)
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
    socket.write_all(&length_of(&bytes)?)?;
    socket.write_all(&bytes)
}

/// The supervisor's writer. Unlike the codec it has no limit, and makes no copy of a page.
pub async fn write_async(socket: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&length_of(bytes)?).await?;
    socket.write_all(bytes).await
}

fn length_of(bytes: &[u8]) -> io::Result<[u8; 4]> {
    u32::try_from(bytes.len()).map(u32::to_be_bytes).map_err(io::Error::other)
}

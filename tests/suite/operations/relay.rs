//! A TCP proxy on loopback.

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub struct Relay {
    pub port: u16,
    _accepting: AbortOnDropHandle<()>,
}

impl Relay {
    /// Joins each connection to what `connect` opens for it, given the number of connections before it.
    pub async fn start<F, S>(connect: impl Fn(usize) -> F + Send + 'static) -> Self
    where
        F: Future<Output = std::io::Result<S>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Unpin + Send,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let accepting = tokio::spawn(async move {
            for number in 0..usize::MAX {
                let (mut client, _) = listener.accept().await.unwrap();
                let server = connect(number);
                tokio::spawn(async move {
                    client.set_nodelay(true)?;
                    tokio::io::copy_bidirectional(&mut client, &mut server.await?).await
                });
            }
        });
        Self { port, _accepting: AbortOnDropHandle::new(accepting) }
    }
}

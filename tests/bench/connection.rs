//! One keep-alive MCP connection, light enough to share two cores with what it measures.

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{HeaderMap, HeaderValue};
use hyper::{Method, Request};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpStream;

use crate::server::Server;

pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    pub headers: HeaderMap,
    next_id: u64,
}

impl Connection {
    /// Connects and initialises, on 2025-11-25, which every peer speaks.
    pub async fn open(server: &Server) -> Self {
        let stream = TcpStream::connect(&server.address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (sender, driver) = handshake(TokioIo::new(stream)).await.unwrap();
        tokio::spawn(driver);
        let mut headers = HeaderMap::new();
        headers.insert("host", server.address.parse().unwrap());
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        headers.insert("accept", HeaderValue::from_static("application/json, text/event-stream"));
        if let Some(token) = &server.token {
            headers.insert("authorization", format!("Bearer {token}").parse().unwrap());
        }
        let mut connection = Self { sender, headers, next_id: 0 };
        let info = json!({ "name": "bench", "version": "0" });
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info });
        connection.request("initialize", &params.to_string()).await;
        connection.headers.insert("mcp-protocol-version", HeaderValue::from_static("2025-11-25"));
        connection
            .send(Method::POST, "/mcp", r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.to_owned())
            .await;
        connection
    }

    /// The reply to a call that must succeed, as it came: JSON, or an event that holds it.
    pub async fn call(&mut self, tool: &str, arguments: &str) -> String {
        let reply = self.request("tools/call", &format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#)).await;
        assert!(reply.contains(r#""result":"#) && !reply.contains(r#""isError":true"#), "{tool}: {reply:.500}");
        reply
    }

    pub async fn request(&mut self, method: &str, params: &str) -> String {
        self.next_id += 1;
        let body = format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#, self.next_id);
        self.send(Method::POST, "/mcp", body).await
    }

    pub async fn send(&mut self, method: Method, path: &str, body: String) -> String {
        let mut request = Request::builder().method(method).uri(path).body(Full::from(body)).unwrap();
        *request.headers_mut() = self.headers.clone();
        self.sender.ready().await.unwrap();
        let (head, body) = self.sender.send_request(request).await.unwrap().into_parts();
        let body = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        assert!(head.status.is_success(), "{}: {body}", head.status);
        if let Some(session) = head.headers.get("mcp-session-id") {
            self.headers.insert("mcp-session-id", session.clone());
        }
        body
    }
}

/// The value of a string field in the JSON that a reply has as its text.
pub fn field<'a>(reply: &'a str, name: &str) -> &'a str {
    let (_, rest) =
        reply.split_once(&format!(r#"\"{name}\":\""#)).unwrap_or_else(|| panic!("no {name} in {reply:.500}"));
    rest.split_once('\\').unwrap().0
}

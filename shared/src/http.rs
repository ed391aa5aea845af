//! The one way to start building an HTTP client.

/// A client builder with TLS set up and redirects off: every caller decides for itself where a redirect may lead.
pub fn client() -> reqwest::ClientBuilder {
    // Fails only when a provider is installed already, which is this one.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is the provider that sqlx uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

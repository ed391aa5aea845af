//! From the MCP URL alone to the endpoints.

use reqwest::Method;
use serde_json::{Value, json};

use super::Flow;
use crate::harness::{Sasha, http};

async fn document(url: String, host: &str) -> Value {
    http().get(url).header("host", host).send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

#[tokio::test]
async fn both_documents_name_the_public_url_whatever_host_is_asked_for() {
    let public = "https://sasha.example";
    let sasha = Sasha::start_with(&["--public-url", public], &[]).await;
    let refused = http().post(format!("{}/mcp", sasha.url())).send().await.unwrap();
    let challenge = format!("Bearer resource_metadata=\"{public}/.well-known/oauth-protected-resource/mcp\"");
    assert_eq!((refused.status().as_u16(), &refused.headers()["www-authenticate"]), (401, &challenge.parse().unwrap()));

    let well_known = async |name| document(format!("{}/.well-known/{name}", sasha.url()), "other.example").await;
    let resource = well_known("oauth-protected-resource/mcp").await;
    assert_eq!(resource, well_known("oauth-protected-resource").await);
    assert_eq!(resource["resource"], format!("{public}/mcp"));
    assert_eq!(resource["authorization_servers"], json!([public]));

    let server = well_known("oauth-authorization-server").await;
    assert_eq!(server["issuer"], public);
    assert_eq!(server["token_endpoint"], format!("{public}/oauth/token"));
    assert_eq!(server["code_challenge_methods_supported"], json!(["S256"]));
    assert_eq!(server["token_endpoint_auth_methods_supported"][0], "none");
    assert_eq!(server["client_id_metadata_document_supported"], true);
    assert_eq!(server["authorization_response_iss_parameter_supported"], true);
}

#[tokio::test]
async fn a_gateway_on_loopback_can_be_called_localhost() {
    let sasha = Sasha::start().await;
    let host = sasha.url().replace("http://127.0.0.1", "localhost");
    let refused = http().post(format!("{}/mcp", sasha.url())).header("host", &host).send().await.unwrap();
    assert!(refused.headers()["www-authenticate"].to_str().unwrap().contains(&format!("\"http://{host}/.well-known")));

    let resource = format!("http://{host}/mcp");
    let metadata = document(format!("{}/.well-known/oauth-protected-resource/mcp", sasha.url()), &host).await;
    assert_eq!(metadata["resource"], resource);
    let flow = Flow::start(&sasha).await;
    let code = &super::parameters(&flow.allow(&[("resource", &resource)]).await)["code"];
    assert_eq!(flow.status(&flow.exchange(code, &[("resource", &resource)]).await.unwrap()).await, 200);
}

#[tokio::test]
async fn a_client_in_a_browser_may_call_the_endpoints_but_not_the_consent_page() {
    let sasha = Sasha::with_defaults().await;
    let allowed_origin = async |method, path| {
        let request =
            http().request(method, format!("{}{path}", sasha.url())).header("origin", "https://client.example");
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.headers().get("access-control-allow-origin").cloned())
    };
    let any = Some("*".parse().unwrap());
    for path in ["/oauth/register", "/oauth/token", "/oauth/revoke"] {
        assert_eq!(allowed_origin(Method::OPTIONS, path).await, (204, any.clone()), "{path}");
        assert_eq!(allowed_origin(Method::POST, path).await, (400, any.clone()), "{path}");
    }
    for path in ["/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource/mcp"] {
        assert_eq!(allowed_origin(Method::OPTIONS, path).await, (204, any.clone()), "{path}");
        assert_eq!(allowed_origin(Method::GET, path).await, (200, any.clone()), "{path}");
    }
    assert_eq!(allowed_origin(Method::GET, "/oauth/authorize").await, (303, None));
}

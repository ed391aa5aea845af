use futures::StreamExt;
use serde_json::json;

use crate::harness::{LEGACY, Sasha, events};

#[tokio::test]
async fn a_listening_client_hears_of_a_new_tool_list_until_its_token_ends() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    let subscribe = ann.request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let mut modern = events(subscribe.send().await.unwrap());
    assert_eq!(modern.next().await.unwrap()["method"], "notifications/subscriptions/acknowledged");
    let legacy = events(ann.speaking(LEGACY, false).await.bare(reqwest::Method::GET).send().await.unwrap());
    let mut streams = [modern, legacy];

    sasha.set("writing.home", "true").await;
    for stream in &mut streams {
        assert_eq!(stream.next().await.unwrap()["method"], "notifications/tools/list_changed");
    }
    // This leaves the list as it is.
    sasha.set("research.run_tokens", "5").await;
    sasha.run(&["token", "revoke", &ann.token_id]).await;
    for stream in streams {
        let rest: Vec<_> = stream.collect().await;
        assert!(rest.iter().all(|message| message["method"].is_null()), "{rest:?}");
    }
}

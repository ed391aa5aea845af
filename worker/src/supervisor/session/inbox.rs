//! Decodes what a researcher sends, which may be any bytes at all.

use anyhow::{Context, anyhow};
use futures::{Stream, StreamExt};
use tokio::io::AsyncRead;

use crate::channel::{Asked, frame};

/// Each request with its length in bytes. An error never quotes the message, which may hold private text.
pub fn requests(socket: impl AsyncRead) -> impl Stream<Item = anyhow::Result<(Asked, usize)>> {
    frame::reader(socket, frame::MAX_REQUEST_BYTES).map(|bytes| {
        let bytes = bytes.context("its message was too long or broke off")?;
        let asked = serde_json::from_slice(&bytes).map_err(|_| anyhow!("its message was no request"))?;
        Ok((asked, bytes.len()))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use sasha_shared::brain::BrainDoc;
    use sasha_shared::protocol::Ending;

    use super::*;
    use crate::channel::{Ask, CloseWeb, Draft, Fetch, Lookup, Request, Search};

    /// What the supervisor takes from these bytes. It stops at the first error.
    fn decode(bytes: &[u8]) -> (Vec<Asked>, Option<String>) {
        let mut taken = Vec::new();
        for message in futures::executor::block_on_stream(requests(bytes).boxed()) {
            match message {
                Ok((asked, _)) => taken.push(asked),
                Err(error) => return (taken, Some(format!("{error:#}"))),
            }
        }
        (taken, None)
    }

    fn encode(messages: &[Asked]) -> Vec<u8> {
        let mut bytes = Vec::new();
        messages.iter().for_each(|message| frame::write_json(&mut bytes, message).unwrap());
        bytes
    }

    fn messages() -> impl Strategy<Value = Vec<Asked>> {
        let message = (any::<u32>(), any::<String>(), 0..8).prop_map(|(id, text, kind)| {
            let text = format!("PRIVATE {text}");
            let request = match kind {
                0 => Fetch("https://site.example/a?b".parse().unwrap()).into(),
                1 => Search(text).into(),
                2 => Lookup::GleifByName(text).into(),
                3 => {
                    let schema = serde_json::json!({ "type": "object", "required": [text] });
                    Ask { name: "a".into(), system: "b".into(), prompt: text, schema, max_output_tokens: id }.into()
                }
                4 => Draft { doc: BrainDoc::Offer, markdown: text, inconsistencies: id }.into(),
                5 => CloseWeb.into(),
                6 => Request::Warn(text),
                _ => Request::End(Ending::Partial),
            };
            Asked { id, request }
        });
        prop::collection::vec(message, 1..6)
    }

    #[test]
    fn a_message_that_is_too_long_or_too_deep_is_refused() {
        let too_long = (frame::MAX_REQUEST_BYTES as u32 + 1).to_be_bytes();
        assert_eq!(decode(&too_long).1.unwrap(), "its message was too long or broke off: frame size too big");
        let deep = format!(r#"{{"id":1,"request":{{"Ask":{{"schema":{}"#, "[".repeat(100_000));
        let framed = [&(deep.len() as u32).to_be_bytes(), deep.as_bytes()].concat();
        assert_eq!(decode(&framed).1.unwrap(), "its message was no request");
    }

    #[cfg(feature = "fuzz")]
    #[test]
    fn fuzz_messages() {
        use proptest::strategy::ValueTree;
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let sent: Vec<_> = (0..20).map(|_| messages().new_tree(&mut runner).unwrap().current()).collect();
        let alone = sent.iter().flatten().map(|message| serde_json::to_vec(message).unwrap());
        sasha_shared::fuzz::run(sent.iter().map(|messages| encode(messages)).chain(alone), |bytes| {
            // Also behind a right length, which a mutation seldom keeps.
            for stream in [bytes, &[&(bytes.len() as u32).to_be_bytes(), bytes].concat()] {
                let (taken, error) = decode(stream);
                assert!(!error.unwrap_or_default().contains("PRIVATE"));
                assert_eq!(encode(&decode(&encode(&taken)).0), encode(&taken));
            }
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn messages_arrive_as_they_were_sent(sent in messages()) {
            let (taken, error) = decode(&encode(&sent));
            prop_assert_eq!((encode(&taken), error), (encode(&sent), None));
        }

        #[test]
        fn damage_costs_no_earlier_message_and_shows_no_text(
            whole in messages(),
            damaged in messages(),
            flips in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
            cut in any::<prop::sample::Index>(),
        ) {
            let mut tail = encode(&damaged);
            for (place, byte) in flips {
                *place.get_mut(&mut tail) = byte;
            }
            tail.truncate(cut.index(tail.len() * 2));
            let (taken, error) = decode(&[encode(&whole), tail].concat());
            prop_assert!(encode(&taken).starts_with(&encode(&whole)));
            prop_assert!(!error.unwrap_or_default().contains("PRIVATE"));
        }
    }
}

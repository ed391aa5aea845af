//! A cursor holds the sort keys of a page's last row, and a checksum that ties them to their query. It needs no
//! secret: it can only say where to start among the rows that its bearer sees anyway.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use crate::apps::value::{Cell, Type};

const CHECKSUM_BYTES: usize = 9;

fn checksum(query: &str, keys: &[u8]) -> Vec<u8> {
    Sha256::new().chain_update(query).chain_update(keys).finalize()[..CHECKSUM_BYTES].to_vec()
}

pub(super) fn encode(query: &str, keys: &[Cell]) -> String {
    let keys: Vec<_> = keys.iter().map(|key| (*key != Cell::Null).then(|| key.to_string())).collect();
    let keys = serde_json::json!(keys).to_string().into_bytes();
    URL_SAFE_NO_PAD.encode([checksum(query, &keys), keys].concat())
}

pub(super) fn decode(query: &str, cursor: &str, kinds: &[Type]) -> Option<Vec<Cell>> {
    let bytes = URL_SAFE_NO_PAD.decode(cursor).ok()?;
    let (_, keys) = bytes.split_at_checked(CHECKSUM_BYTES).filter(|(sum, keys)| *sum == checksum(query, keys))?;
    let keys = serde_json::from_slice::<Vec<Option<String>>>(keys).ok().filter(|keys| keys.len() == kinds.len())?;
    let cell =
        |(key, kind): (Option<String>, &Type)| key.map_or(Some(Cell::Null), |key| Cell::from_text(*kind, &key).ok());
    keys.into_iter().zip(kinds).map(cell).collect()
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::apps::decimal::Decimal;

    fn key() -> impl Strategy<Value = (Type, Cell)> {
        let time = (-62_135_596_800_000_000..253_402_300_800_000_000_i64)
            .prop_map(|micros| DateTime::from_timestamp_micros(micros).unwrap());
        prop_oneof![
            Just((Type::Text, Cell::Null)),
            any::<i64>().prop_map(|it| (Type::Integer, Cell::Integer(it))),
            any::<f64>().prop_map(|it| (Type::Real, Cell::Real(it))),
            "-?[0-9]{1,30}\\.[0-9]{0,30}".prop_map(|it| (Type::Numeric, Cell::Numeric(Decimal::parse(&it).unwrap()))),
            "[^\0]{0,20}".prop_map(|it| (Type::Text, Cell::Text(it))),
            any::<bool>().prop_map(|it| (Type::Boolean, Cell::Boolean(it))),
            time.clone().prop_map(|it| (Type::Date, Cell::Date(it.date_naive()))),
            time.prop_map(|it| (Type::Timestamp, Cell::Timestamp(it))),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_cursor_keeps_its_keys_and_serves_its_own_query_alone(
            keys in prop::collection::vec(key(), 1..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let (kinds, cells): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
            let cursor = encode("one query", &cells);
            prop_assert_eq!(decode("one query", &cursor, &kinds), Some(cells));
            prop_assert_eq!(decode("another", &cursor, &kinds), None);
            prop_assert_eq!(decode("one query", &cursor[..cut.index(cursor.len())], &kinds), None);
        }
    }

    /// Anyone can compute the checksum, so the keys behind a right one are tried too.
    #[cfg(feature = "fuzz")]
    #[test]
    fn fuzz_table_cursors() {
        use Type::*;
        let keys = ["-12", "1.5e300", "0012.3400", "true", "2027-01-02", "2027-01-02T03:04:05.678901+01:00", "é"];
        sasha_shared::fuzz::run(keys.map(|key| format!("[{key:?}]")), |bytes| {
            let signed = URL_SAFE_NO_PAD.encode([&checksum("query", bytes), bytes].concat());
            for kind in [Integer, Real, Numeric, Text, Boolean, Date, Timestamp] {
                decode("query", &String::from_utf8_lossy(bytes), &[kind]);
                let Some(cells) = decode("query", &signed, &[kind]) else { continue };
                assert!(!cells[0].to_string().contains('\0'));
                assert_eq!(decode("query", &encode("query", &cells), &[kind]), Some(cells));
            }
        });
    }
}

//! Numbers, sizes and times as people read them.

use chrono::{DateTime, SecondsFormat, Utc};
use maud::{Html, html};

/// `1,234,567`.
pub fn grouped(number: i64) -> String {
    match number.abs() {
        0..1000 => number.to_string(),
        size => format!("{},{:03}", grouped(number / 1000), size % 1000),
    }
}

/// `1 document`, `2,000 documents`.
pub fn count(number: i64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `1.2M`, for where there is little room.
pub fn compact(number: i64) -> String {
    let (unit, suffix) =
        [(1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| number as f64 >= *unit).unwrap_or((1.0, ""));
    format!("{}{suffix}", (number as f64 / unit * 10.0).round() / 10.0)
}

pub fn size(bytes: i64) -> String {
    if bytes < 1024 { format!("{bytes} B") } else { format!("{:.1} KiB", bytes as f64 / 1024.0) }
}

/// How long ago or how far ahead, which needs no time zone. The exact time shows on hover.
pub fn moment(at: DateTime<Utc>) -> Html {
    let ago = Utc::now() - at;
    let distance = match ago.num_minutes().abs() {
        0 => None,
        minutes @ 1..60 => Some(count(minutes, "minute")),
        minutes @ 60..1440 => Some(count(minutes / 60, "hour")),
        minutes => Some(count(minutes / 1440, "day")),
    };
    html! {
        time datetime=(at.to_rfc3339_opts(SecondsFormat::Secs, true)) title=(at.format("%F %T UTC")) {
            @match distance {
                None => "just now",
                Some(_) if ago.num_days().abs() > 14 => (at.format("%-d %b %Y")),
                Some(distance) if ago.num_minutes() < 0 => { "in " (distance) },
                Some(distance) => { (distance) " ago" },
            }
        }
    }
}

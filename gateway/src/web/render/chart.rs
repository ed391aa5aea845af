//! A bar for each day's token use, under a line for the budget.

use chrono::NaiveDate;
use maud::{Html, html};

use super::figures::{compact, count, grouped};

/// Positions are percentages, so that the chart fits any width and its text keeps its size.
pub fn render(days: &[(NaiveDate, i64)], budget: i64) -> Html {
    let peak = days.iter().map(|day| day.1).max().unwrap_or(0);
    let top = peak.max(budget).max(2);
    let height = |tokens: i64| tokens as f64 / top as f64 * 100.0;
    let slot = 100.0 / days.len() as f64;
    let label = format!("Tokens used each day: at most {}, of a budget of {}", grouped(peak), grouped(budget));
    html! {
        svg.chart role="img" aria-label=(label) {
            @for tokens in [0, top / 2, top] {
                @let y = percent(100.0 - height(tokens));
                line x1="0" x2="100%" y1=(y) y2=(y) {}
                text x="-8" y=(y) dy="4" text-anchor="end" { (compact(tokens)) }
            }
            @for (index, &(day, tokens)) in days.iter().enumerate() {
                // A little use must look different from none.
                @let bar = if tokens > 0 { height(tokens).max(1.0) } else { 0.0 };
                rect.bar.spent[tokens >= budget] x=(percent((index as f64 + 0.15) * slot)) width=(percent(slot * 0.7))
                    y=(percent(100.0 - bar)) height=(percent(bar)) rx="2" {
                    title { (day.format("%-d %b")) ": " (count(tokens, "token")) }
                }
                @if (days.len() - 1 - index).is_multiple_of(7) {
                    text x=(percent((index as f64 + 0.5) * slot)) y="100%" dy="18" text-anchor="middle" {
                        (day.format("%-d %b"))
                    }
                }
            }
            @let y = percent(100.0 - height(budget));
            line.budget x1="0" x2="100%" y1=(y) y2=(y) {}
            text.budget x="100%" y=(y) dy="-6" text-anchor="end" { "Daily budget " (compact(budget)) }
        }
    }
}

fn percent(value: f64) -> String {
    format!("{value:.2}%")
}

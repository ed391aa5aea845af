//! The market document: positioning and competitors.

use super::Findings;
use super::document::{Document, Form, Section};
use super::line::Line;
use super::not_found::{self, Area};

pub fn document(findings: &Findings) -> Document {
    let position = &findings.facts.positioning;
    // The offer document has the pitch. It stands here too only when the site says nothing else about itself.
    let pitch = position.pitch.iter().take(2).filter(|_| position.story.is_empty() && position.strengths.is_empty());
    let places = (!position.markets.is_empty())
        .then(|| Line::new("Sectors and places that it names: ").listing(&position.markets));
    Document {
        title: format!("{}: market position and competitors", findings.name()),
        sections: vec![
            Section::new("How it positions itself", Form::Paragraphs, 2, pitch.map(Line::saying)),
            Section::new("Its own account", Form::Paragraphs, 2, position.story.iter().map(Line::saying)),
            Section::new("Strengths that it claims", Form::List, 4, position.strengths.iter().map(Line::saying)),
            Section::new(
                "Whom and where it serves",
                Form::List,
                3,
                position.audience.iter().map(Line::saying).chain(places),
            ),
            Section::new("Credentials that it claims", Form::List, 3, position.credentials.iter().map(Line::saying)),
            Section::new("Competitors", Form::List, 8, findings.facts.reputation.competitors.iter().map(Line::saying)),
        ],
        not_found: not_found::of_area(findings, Area::Market),
    }
}

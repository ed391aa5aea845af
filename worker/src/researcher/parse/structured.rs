//! JSON-LD and microdata, as one flat list of things.

use dom_query::{Document, NodeRef};
use serde_json::Value;

use super::content::Thing;
use crate::researcher::language::text::fold_space;

const MAX_THINGS: usize = 150;
const MAX_FIELDS: usize = 30;
const MAX_VALUE_BYTES: usize = 500;
const MAX_NAME_BYTES: usize = 60;

pub fn things(document: &Document) -> Vec<Thing> {
    let mut things = Vec::new();
    for script in document.select("script[type='application/ld+json']").nodes() {
        if let Ok(value) = serde_json::from_str(&script.text()) {
            json_ld(&value, None, &mut things);
        }
    }
    for scope in document.select("[itemscope]:not([itemprop])").nodes() {
        microdata(scope, None, &mut things);
    }
    things
}

fn json_ld(value: &Value, within: Option<(usize, &str)>, things: &mut Vec<Thing>) {
    match (value, within) {
        (Value::Array(values), _) => values.iter().for_each(|value| json_ld(value, within, things)),
        (Value::Object(fields), _) => {
            let Some(index) = open(within, things) else { return };
            for (name, value) in fields {
                json_ld(value, (name != "@graph").then_some((index, name.as_str())), things);
            }
        }
        (Value::String(text), Some((index, name))) => set(&mut things[index], name, text),
        (Value::Number(number), Some((index, name))) => set(&mut things[index], name, &number.to_string()),
        _ => {}
    }
}

fn microdata(scope: &NodeRef, within: Option<(usize, &str)>, things: &mut Vec<Thing>) {
    let Some(index) = open(within, things) else { return };
    set(&mut things[index], "@type", &scope.attr_or("itemtype", ""));
    let mut pending: Vec<_> = scope.children_it(true).collect();
    while let Some(node) = pending.pop() {
        match (node.attr("itemprop"), node.has_attr("itemscope")) {
            (Some(name), true) => microdata(&node, Some((index, &name)), things),
            (None, true) => {}
            (name, false) => {
                if let Some(name) = name {
                    let value = ["content", "datetime", "href"].iter().find_map(|attribute| node.attr(attribute));
                    set(&mut things[index], &name, &value.unwrap_or_else(|| node.text()));
                }
                pending.extend(node.children_it(true));
            }
        }
    }
}

fn open(within: Option<(usize, &str)>, things: &mut Vec<Thing>) -> Option<usize> {
    let within = within.map(|(index, property)| (index, property.chars().take(MAX_NAME_BYTES).collect()));
    (things.len() < MAX_THINGS).then(|| {
        things.push(Thing { within, ..Thing::default() });
        things.len() - 1
    })
}

fn set(thing: &mut Thing, name: &str, value: &str) {
    let value = fold_space(value);
    if value.is_empty() || value.len() > MAX_VALUE_BYTES || name.len() > MAX_NAME_BYTES {
        return;
    }
    if name == "@type" {
        thing.types = fold_space(&format!("{} {}", thing.types, value.rsplit('/').next().unwrap_or_default()));
    } else if thing.fields.len() < MAX_FIELDS {
        thing.fields.push((name.to_owned(), value));
    }
}

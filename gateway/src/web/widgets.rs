//! The small parts that pages share.

use maud::{Html, Output, ToHtml, html};

use super::icons::Icon;
use super::visit::Visit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Info,
    Good,
    Warning,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

pub fn notice(tone: Tone, text: impl ToHtml) -> Html {
    html! { p.notice.(tone.class()) role=(if tone == Tone::Bad { "alert" } else { "status" }) { (text) } }
}

pub fn badge(tone: Tone, text: impl ToHtml) -> Html {
    html! { span.badge.(tone.class()) { (text) } }
}

/// What stands where a list would be, and says what to do next.
pub fn empty(icon: Icon, title: &str, advice: impl ToHtml) -> Html {
    html! { .empty { (icon) h3 { (title) } p { (advice) } } }
}

/// A table whose rows wrap on a phone, where a cell shows its `data-label`. A heading that starts with `>` is set to the right.
pub fn table(headings: &[&str], rows: Html) -> Html {
    html! {
        .scroll {
            table.list {
                thead { tr {
                    @for heading in headings { th.end[heading.starts_with('>')] { (heading.trim_start_matches('>')) } }
                } }
                tbody { (rows) }
            }
        }
    }
}

pub fn row(href: &str, icon: Icon, name: impl ToHtml, aside: impl ToHtml) -> Html {
    html! { a.row href=(href) { (icon) span.name { (name) } small { (aside) } } }
}

pub fn copyable(label: &str, text: &str) -> Html {
    html! { .copy { input readonly value=(text) aria-label=(label); button type="button" { "Copy" } } }
}

/// A small button that is a whole form.
pub fn post_button(visit: &Visit, action: &str, fields: &[(&str, &str)], label: &str) -> Html {
    html! {
        form.actions method="post" action=(action) {
            (visit.csrf())
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button.small.danger type="submit" { (label) }
        }
    }
}

pub fn checkbox(name: &str, value: &str, checked: bool, label: &str, hint: &str) -> Html {
    html! {
        label.check {
            input type="checkbox" name=(name) value=(value) checked[checked];
            span { strong { (label) } small { (hint) } }
        }
    }
}

/// A labelled control. It renders as an `<input>`.
#[derive(Default)]
pub struct Field<'a> {
    name: &'a str,
    label: &'a str,
    value: &'a str,
    kind: Option<&'a str>,
    autocomplete: Option<&'a str>,
    placeholder: Option<&'a str>,
    hint: Option<&'a str>,
    required: bool,
    autofocus: bool,
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, label: &'a str, value: &'a str) -> Self {
        Self { name, label, value, ..Self::default() }
    }

    pub fn password(name: &'a str, label: &'a str, autocomplete: &'a str) -> Self {
        Self::new(name, label, "").kind("password").autocomplete(autocomplete).required()
    }

    pub fn kind(self, kind: &'a str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    pub fn autocomplete(self, autocomplete: &'a str) -> Self {
        Self { autocomplete: Some(autocomplete), ..self }
    }

    pub fn placeholder(self, placeholder: &'a str) -> Self {
        Self { placeholder: Some(placeholder), ..self }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn autofocus(self, autofocus: bool) -> Self {
        Self { autofocus, ..self }
    }

    /// `options` are values with their labels.
    pub fn select<V: AsRef<str>>(&self, options: impl IntoIterator<Item = (V, impl ToHtml)>) -> Html {
        self.around(html! {
            select id=(self.id()) name=(self.name) aria-describedby=[self.hint_id()] {
                @for (value, label) in options {
                    option value=(value.as_ref()) selected[value.as_ref() == self.value] { (label) }
                }
            }
        })
    }

    pub fn textarea(&self) -> Html {
        self.around(html! {
            textarea id=(self.id()) name=(self.name) rows="3" placeholder=[self.placeholder]
                aria-describedby=[self.hint_id()] { (self.value) }
        })
    }

    fn id(&self) -> String {
        format!("field-{}", self.name)
    }

    fn hint_id(&self) -> Option<String> {
        self.hint.map(|_| format!("hint-{}", self.name))
    }

    fn around(&self, control: Html) -> Html {
        html! {
            .field {
                label for=(self.id()) { (self.label) }
                (control)
                @if let Some(hint) = self.hint { small id=[self.hint_id()] { (hint) } }
            }
        }
    }
}

impl ToHtml for Field<'_> {
    fn append_html_to(&self, output: &mut Output) {
        output.push(self.around(html! {
            input id=(self.id()) name=(self.name) type=(self.kind.unwrap_or("text")) value=(self.value)
                autocomplete=(self.autocomplete.unwrap_or("off")) placeholder=[self.placeholder]
                required[self.required] autofocus[self.autofocus] aria-describedby=[self.hint_id()];
        }));
    }
}

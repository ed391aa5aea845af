//! Line icons on a 16-unit grid.

use maud::{Output, ToHtml, html};

#[derive(Clone, Copy, Hash)]
pub enum Icon {
    App,
    Brain,
    Chart,
    Document,
    Folder,
    Home,
    Inbox,
    Key,
    List,
    Lock,
    Menu,
    Message,
    Overview,
    People,
    Person,
    Plus,
    Project,
    Search,
    Settings,
    SignOut,
}

impl ToHtml for Icon {
    fn append_html_to(&self, output: &mut Output) {
        let outline = match self {
            Self::App => "M2.5 2.5h4.5v4.5H2.5zM9 2.5h4.5v4.5H9zM2.5 9h4.5v4.5H2.5zM9 9h4.5v4.5H9z",
            Self::Brain => "M8 1.75l1.6 4.65L14.25 8 9.6 9.6 8 14.25 6.4 9.6 1.75 8 6.4 6.4z",
            Self::Chart => "M2.5 13.5h11M4.5 11V8M8 11V3M11.5 11V6",
            Self::Document => "M9 2H4.5a1 1 0 0 0-1 1v10a1 1 0 0 0 1 1h7a1 1 0 0 0 1-1V5.5zM9 2v3.5h3.5",
            Self::Folder => "M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
            Self::Home => "M2.5 7L8 2.25 13.5 7v6.5h-3.75v-4h-3.5v4H2.5z",
            Self::Inbox => "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.75h3l1-1.75H14",
            Self::Key => "M7.5 8.5L13.5 2.5M11.5 4.5l2 2M8.25 10.75a3 3 0 1 1-6 0 3 3 0 0 1 6 0z",
            Self::List => "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4H3M2.5 8H3M2.5 12H3",
            Self::Lock => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
            Self::Menu => "M2 4h12M2 8h12M2 12h12",
            Self::Message => "M2.5 3h11v8H7l-3 2.5V11H2.5z",
            Self::Overview => "M2.5 2.5h11v11h-11zM2.5 6.25h11M6.25 6.25v7.25",
            Self::People => {
                "M8.25 5.25a2.25 2.25 0 1 1-4.5 0 2.25 2.25 0 0 1 4.5 0zM1.75 13.5a4.25 3.75 0 0 1 8.5 0M10.75 3.25a2.25 2.25 0 0 1 0 4M12 10.25a3.75 3.75 0 0 1 2.25 3.25"
            }
            Self::Person => "M10.5 5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM3 14a5 4 0 0 1 10 0",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Project => "M8 2l6 3.25L8 8.5 2 5.25zM2 8.25l6 3.25 6-3.25M2 11l6 3.25L14 11",
            Self::Search => "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.25 10.25L13.5 13.5",
            Self::Settings => "M2 5h6.5M11.5 5H14M2 11h2.5M7.5 11H14M8.5 3.5h3v3h-3zM4.5 9.5h3v3h-3z",
            Self::SignOut => "M6 2.5H3v11h3M10.5 5l3 3-3 3M13.5 8H6.5",
        };
        output.push(html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(outline) {} } });
    }
}

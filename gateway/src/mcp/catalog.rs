//! The fixed tools. Listing, dispatch, argument checking and the manual all read this one list.

use std::sync::LazyLock;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;
use serde_json::value::RawValue;

use super::arguments::InputSchema;
use super::tool::{Call, Failure, Outcome, Tool};
use super::tools;
use crate::access::Need;
use crate::error::Error;

pub static CATALOG: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<tools::manual::GetDocs>(),
        Entry::of::<tools::projects::ListProjects>(),
        Entry::of::<tools::search::SearchDocs>(),
        Entry::of::<tools::reading::ListDocs>(),
        Entry::of::<tools::reading::ReadDoc>(),
        Entry::of::<tools::writing::WriteDoc>(),
        Entry::of::<tools::writing::EditDoc>(),
        Entry::of::<tools::projects::CreateProject>(),
        Entry::of::<tools::reading::ListBrains>(),
        Entry::of::<tools::surveys::GetBrain>(),
        Entry::of::<tools::surveys::SurveyPublicContext>(),
        Entry::of::<tools::surveys::CheckSurvey>(),
        Entry::of::<super::apps::files::ListAppFiles>(),
        Entry::of::<tools::manual::SuggestImprovement>(),
    ]
});

pub struct Entry {
    pub name: &'static str,
    pub needs: &'static [Need],
    pub guards_itself: bool,
    pub listing: rmcp::model::Tool,
    input: InputSchema,
    run: for<'a> fn(&'a Call, Value) -> BoxFuture<'a, Outcome>,
}

pub fn find(name: &str) -> Option<&'static Entry> {
    CATALOG.iter().find(|entry| entry.name == name)
}

impl Entry {
    fn of<T: Tool>() -> Self {
        let input = InputSchema::of::<T>();
        let listing = rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, input.as_object());
        let listing = listing.with_title(T::TITLE).with_annotations(T::EFFECT.annotations());
        Self { name: T::NAME, needs: T::NEEDS, guards_itself: T::GUARDS_ITSELF, listing, input, run: run::<T> }
    }

    pub async fn call(&self, call: &Call, arguments: &RawValue) -> Outcome {
        if !call.caller.meets(self.needs) {
            return Err(Failure::Absent);
        }
        let arguments = self.input.check(arguments).map_err(|fields| invalid(self.name, &fields))?;
        (self.run)(call, arguments).await
    }
}

fn run<T: Tool>(call: &Call, arguments: Value) -> BoxFuture<'_, Outcome> {
    async move {
        let input: T = serde_json::from_value(arguments).map_err(|_| invalid(T::NAME, "arguments"))?;
        input.call(call).await.map_err(|error| match error {
            Error::Refused(refusal) => Failure::refused(T::NAME, refusal),
            Error::Fault(fault) => Failure::Fault(fault),
        })
    }
    .boxed()
}

fn invalid(tool: &str, fields: &str) -> Failure {
    Failure::refused(tool, format!("invalid_input:arguments_invalid ({fields})"))
}

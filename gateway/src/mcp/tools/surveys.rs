//! `getBrain`, `surveyPublicContext` and `checkSurvey`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{OWN_ID, READING};
use crate::access::Need;
use crate::mcp::tool::{Call, Effect, Reply, Tool};
use crate::surveys::{self, GivenIdentity, Refusal, Result, Start};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetBrain {
    /// An id from listBrains.
    brain: String,
}

impl Tool for GetBrain {
    const NAME: &str = "getBrain";
    const TITLE: &str = "Show a brain";
    const DESCRIPTION: &str = "Show a brain's seven documents, each missing, drafted (as a survey left it) or edited, \
        with this person's last survey of it and the number of suggestions that wait for a decision.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        Ok(Reply::json(&surveys::brain(&call.gateway.db, &call.caller, &self.brain).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SurveyPublicContext {
    /// An id from listBrains, or `<project>/<new folder>` where this person can write.
    brain: String,
    /// A new id for this survey, such as a UUID. Sent again, it returns the same run or, if that run did not
    /// complete, starts another attempt at what is left.
    #[schemars(pattern(OWN_ID))]
    run_id: String,
    identity: GivenIdentity,
}

impl Tool for SurveyPublicContext {
    const NAME: &str = "surveyPublicContext";
    const TITLE: &str = "Survey a business";
    const DESCRIPTION: &str = "Start research on a business from its website and other public sources, to draft a \
        brain's seven cited documents. First have the owner confirm the legal name and the website. Nothing is \
        overwritten: a draft for an existing document becomes a suggestion. This returns at once; follow the run \
        with checkSurvey.";
    const EFFECT: Effect = Effect::Researches;
    const NEEDS: &[Need] = Need::RESEARCH;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let Self { brain, run_id, identity } = self;
        Ok(Reply::json(&surveys::start(&call.gateway.db, &call.caller, Start { brain, run_id, identity }).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CheckSurvey {
    /// The id that surveyPublicContext was given.
    #[schemars(pattern(OWN_ID))]
    run_id: String,
    /// Hold the answer until the run ends, for at most this long. Default 0.
    #[schemars(range(max = 50))]
    wait_seconds: Option<u64>,
}

impl Tool for CheckSurvey {
    const NAME: &str = "checkSurvey";
    const TITLE: &str = "Check a survey";
    const DESCRIPTION: &str = "Report a survey's status and progress and, once it has ended, its receipt: what was \
        created, suggested and refused, with any warnings. Pass waitSeconds: 50 and repeat while it is running.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = Need::RESEARCH;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let (gateway, wait) = (&call.gateway, Duration::from_secs(self.wait_seconds.unwrap_or(0)));
        let check = |wait| surveys::check(&gateway.db, &call.caller, &self.run_id, wait);
        // A gateway that is stopping answers now, with the run as it stands.
        let run = match gateway.stopping.run_until_cancelled(check(wait)).await {
            Some(run) => run?,
            None => check(Duration::ZERO).await?,
        };
        Ok(Reply::json(&run))
    }
}

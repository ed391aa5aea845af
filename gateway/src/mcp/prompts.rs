//! Prompts, which clients offer as commands, and the completion of their arguments and of resource addresses.

use rmcp::model::{CompleteRequestParams, GetPromptRequestParams, Prompt, PromptArgument, PromptMessage, Role};

use super::resources::found;
use crate::access::{Caller, Need, Scope};
use crate::db::Db;
use crate::error::Fault;
use crate::knowledge::{self, ReadPermit};

const MAX_COMPLETIONS: u32 = 100;

struct Template {
    name: &'static str,
    description: &'static str,
    needs: &'static [Need],
    /// The name and description of its one argument, which ends the text.
    argument: (&'static str, &'static str),
    text: &'static str,
}

const TEMPLATES: [Template; 2] = [
    Template {
        name: "ask",
        description: "Answer a question from the team's documents",
        needs: &[Need::Scope(Scope::KnowledgeRead)],
        argument: ("question", "What you want to know"),
        text: "Answer my question from Sasha's documents. Find them with searchDocs, read the best ones with readDoc, \
               and name the path behind each point. If they do not say, tell me so. My question:",
    },
    Template {
        name: "survey",
        description: "Research a business from public sources",
        needs: Need::RESEARCH,
        argument: ("business", "Its legal name and website"),
        text: "Survey a business with Sasha. First have me confirm its legal name and website, and which brain from \
               listBrains to use. Then call surveyPublicContext, wait with checkSurvey, and sum up brain.md and any \
               inconsistencies for me. The business:",
    },
];

fn offered(caller: &Caller) -> impl Iterator<Item = &'static Template> {
    TEMPLATES.iter().filter(|template| caller.meets(template.needs))
}

pub fn list(caller: &Caller) -> Vec<Prompt> {
    let listing = |template: &Template| {
        let (name, description) = template.argument;
        let argument = PromptArgument::new(name).with_description(description).with_required(true);
        Prompt::new(template.name, Some(template.description), Some(vec![argument]))
    };
    offered(caller).map(listing).collect()
}

/// The prompt's message, or what is wrong with the request.
pub fn get(caller: &Caller, request: &GetPromptRequestParams) -> Result<PromptMessage, String> {
    let template = offered(caller).find(|template| template.name == request.name);
    let template = template.ok_or_else(|| format!("Prompt {} not found", request.name))?;
    let (name, _) = template.argument;
    let value = request.arguments.as_ref().and_then(|arguments| arguments.get(name)?.as_str());
    let value = value.ok_or_else(|| format!("The argument {name} is missing"))?;
    Ok(PromptMessage::new_text(Role::User, format!("{}\n\n{value}", template.text)))
}

/// The projects or paths that start with what the person has typed.
pub async fn complete(db: &Db, caller: &Caller, request: &CompleteRequestParams) -> Result<Vec<String>, Fault> {
    let typed = &request.argument.value;
    let project = request.context.as_ref().and_then(|context| context.get_argument("project"));
    let permit = project.and_then(|project| ReadPermit::for_caller(caller, project).ok());
    Ok(match (request.argument.name.as_str(), permit) {
        _ if !caller.holds(Scope::KnowledgeRead) => Vec::new(),
        ("project", _) => {
            caller.projects.keys().filter(|id| id.starts_with(typed)).take(MAX_COMPLETIONS as usize).cloned().collect()
        }
        ("path", Some(permit)) => {
            let page = found(knowledge::list_documents(db, &permit, typed, None, MAX_COMPLETIONS).await)?;
            page.into_iter().flat_map(|page| page.documents).map(|document| document.path).collect()
        }
        _ => Vec::new(),
    })
}

//! The conditions under which a tool is there for a caller.

use super::{AppAccess, Caller, Role, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Scope(Scope),
    Member,
    StaffOrAdmin,
    WritingOn,
    ResearchOn,
    ResearchAllowed,
    ManagesAnApp,
}

impl Need {
    /// What it takes to change a document.
    pub const WRITING: &[Self] =
        &[Self::Member, Self::WritingOn, Self::Scope(Scope::KnowledgeRead), Self::Scope(Scope::KnowledgeWrite)];

    /// What it takes to start a run, and for its delivery to be written.
    pub const RESEARCH: &[Self] = &[
        Self::Member,
        Self::WritingOn,
        Self::ResearchOn,
        Self::ResearchAllowed,
        Self::Scope(Scope::KnowledgeRead),
        Self::Scope(Scope::KnowledgeWrite),
        Self::Scope(Scope::RunContained),
    ];

    pub fn is_met(self, caller: &Caller) -> bool {
        match self {
            Self::Scope(scope) => caller.holds(scope),
            Self::Member => caller.role == Role::Member,
            Self::StaffOrAdmin => caller.role != Role::Member,
            Self::WritingOn => caller.settings.any_writing(),
            Self::ResearchOn => caller.settings.research_enabled,
            Self::ResearchAllowed => caller.research,
            Self::ManagesAnApp => caller.apps.values().any(|grant| grant.access == Some(AppAccess::Manage)),
        }
    }

    /// What is lacking when the need is not met, and who can change that.
    pub fn remedy(self) -> String {
        match self {
            Self::Scope(scope) => {
                format!("this connection lacks the scope `{scope}` (the person can reconnect or make a token with it)")
            }
            Self::Member => "it is for members only (an admin can change a role)".to_owned(),
            Self::StaffOrAdmin => "it is for staff and admins only (ask one of them)".to_owned(),
            Self::WritingOn => "writing is off (an admin can turn on `writing.home` or `writing.shared`)".to_owned(),
            Self::ResearchOn => "research is off (an admin can turn on `research.enabled`)".to_owned(),
            Self::ResearchAllowed => "this person is not allowed research (an admin can allow it)".to_owned(),
            Self::ManagesAnApp => "this person manages no app (an admin can grant `manage` on one)".to_owned(),
        }
    }
}

impl Caller {
    pub fn meets(&self, needs: &[Need]) -> bool {
        needs.iter().all(|need| need.is_met(self))
    }
}

//! The methods that rmcp serves.

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CompletionInfo,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
    SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::direct::Envelope;
use super::dispatch::{self, Bearer};
use super::listen::ToolListWatch;
use super::tool::Asking;
use super::{manual, prompts, resources};
use crate::access::Caller;
use crate::error::Fault;

pub struct Handler;

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// The token and its snapshot, which the endpoint confirmed for this request.
fn who(context: &Context) -> Answer<&(Bearer, Arc<Caller>)> {
    let parts = context.extensions.get::<Parts>();
    parts.and_then(|parts| parts.extensions.get()).ok_or_else(|| ErrorData::internal_error("no caller", None))
}

impl From<Fault> for ErrorData {
    fn from(fault: Fault) -> Self {
        let what = if fault.is_retryable() { "Not available now; try again" } else { "Internal error" };
        Self::internal_error(format!("{what} (diagnosticId {})", fault.report()), None)
    }
}

#[expect(deprecated, reason = "clients of the 2025 revisions still set a log level")]
impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_logging()
            .enable_completions()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("sasha", env!("CARGO_PKG_VERSION")).with_title("Sasha"))
            .with_instructions(manual::INSTRUCTIONS)
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, context: Context) -> Answer<ListToolsResult> {
        if page.is_some_and(|page| page.cursor.is_some_and(|cursor| !cursor.is_empty())) {
            return Err(ErrorData::invalid_params("The tool list is one page, and has no cursor", None));
        }
        let (bearer, caller) = who(&context)?;
        Ok(ListToolsResult::with_all_items(dispatch::list_tools(&bearer.gateway, caller).await?))
    }

    /// For the valid but unusual calls that the direct path leaves, such as one with an encoded `Mcp-Name`.
    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        let broken = |error: serde_json::Error| Fault::Internal(error.into());
        let arguments = serde_json::value::to_raw_value(&request.arguments.unwrap_or_default()).map_err(broken)?;
        let outcome = dispatch::call_tool(&who(&context)?.0, &request.name, &arguments, Asking::Impossible).await;
        let outcome = outcome.ok_or_else(|| ErrorData::invalid_request("The token has ended", None))?;
        let envelope = Envelope { id: context.id, tool: request.name.into_owned(), modern: false };
        let mut response: Value = serde_json::from_slice(&envelope.seal(outcome)).map_err(broken)?;
        match response["error"].take() {
            Value::Null => {
                Ok(CallToolResponse::Complete(serde_json::from_value(response["result"].take()).map_err(broken)?))
            }
            error => Err(serde_json::from_value(error).map_err(broken)?),
        }
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        let (bearer, caller) = who(&context)?;
        resources::list(&bearer.gateway, caller, page.and_then(|page| page.cursor).as_deref()).await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates(&who(&context)?.1)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        let (bearer, caller) = who(&context)?;
        let contents = resources::read(&bearer.gateway, caller, &request.uri).await?;
        let missing =
            || ErrorData::resource_not_found("Resource not found", Some(serde_json::json!({ "uri": request.uri })));
        Ok(ReadResourceResult::new(vec![contents.ok_or_else(missing)?]).into())
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, context: Context) -> Answer<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(prompts::list(&who(&context)?.1)))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Answer<GetPromptResponse> {
        let message =
            prompts::get(&who(&context)?.1, &request).map_err(|cause| ErrorData::invalid_params(cause, None))?;
        Ok(GetPromptResult::new(vec![message]).into())
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Answer<CompleteResult> {
        let (bearer, caller) = who(&context)?;
        let values = prompts::complete(&bearer.gateway.db, caller, &request).await?;
        Ok(CompleteResult::new(CompletionInfo::new(values).map_err(|cause| ErrorData::internal_error(cause, None))?))
    }

    /// Sasha sends its clients no log messages, so every level is honoured.
    async fn set_level(&self, _: rmcp::model::SetLevelRequestParams, _: Context) -> Answer<()> {
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to the capabilities in `get_info`.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let (bearer, caller) = who(context.request_context())?;
        let mut watch = ToolListWatch::start(bearer.clone(), caller).await?;
        let wanted = context.accepted().tools_list_changed == Some(true);
        loop {
            let change = tokio::select! {
                change = watch.changed() => change,
                () = context.cancelled() => None,
            };
            if change.is_none() || (wanted && context.sink().notify_tool_list_changed().await.is_err()) {
                return Ok(());
            }
        }
    }
}

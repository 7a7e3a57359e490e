//! The Model Context Protocol: each request of the debugger is a tool.

mod journal;
mod tools;

use std::sync::Arc;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::Commands;
use tools::{Declaration, Workbench};

const INSTRUCTIONS: &str = "A debugger for Lua 5.1 to 5.5. Start with `launch`, which takes breakpoints and runs to the \
    first stop. Frame ids and references last until the program goes on.";

/// Serves one client, until its input ends.
pub fn serve(commands: Commands) -> Result<()> {
    let workbench = Arc::new(Workbench::new(commands));
    let server = Server { workbench: workbench.clone(), tools: tools::all() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        server.serve((tokio::io::stdin(), tokio::io::stdout())).await?.waiting().await?;
        Ok(())
    });
    workbench.end_program();
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

struct Server {
    workbench: Arc<Workbench>,
    tools: Vec<Declaration>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("moonphase", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools: Vec<Tool> = self.tools.iter().map(|declared| declared.tool.clone()).collect();
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(declared) = self.tools.iter().find(|declared| declared.tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool '{}'", request.name), None));
        };
        let (run, workbench) = (declared.run.clone(), self.workbench.clone());
        // A tool may wait for the program, and `pause` has to get through meanwhile.
        let outcome = tokio::task::spawn_blocking(move || {
            run(&workbench, request.arguments.unwrap_or_default().into())
        });
        Ok(match outcome.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(answer) => CallToolResult::structured(answer),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        }
        .into())
    }
}

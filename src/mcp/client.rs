//! Uses the tools of an MCP server.

use std::{
    io,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use rmcp::{
    RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
};
use schemars::Schema;
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    process::Child,
    time::timeout,
};

use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    tool::{CallContext, Reply, Tool, Toolkit, checked, to_valid_name},
};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(120);

/// A session with an MCP server, whose tools an agent can use. It needs a Tokio runtime.
///
/// The session, and any process that it started, ends when the last clone or toolkit of it is dropped.
///
/// ```no_run
/// use reasoning_toolkit::{Toolset, mcp::Client};
///
/// # async fn example() -> reasoning_toolkit::Result<()> {
/// let shop = Client::start(std::process::Command::new("shop-server")).await?;
/// let tools = Toolset::builder().toolkit(shop.toolkit()?).build()?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    session: Arc<RunningService<RoleClient, ()>>,
    tools: Arc<[rmcp::model::Tool]>,
    _process: Option<Arc<Child>>,
}

impl Client {
    /// Starts a server that talks on its standard input and output, and lists its tools.
    pub async fn start(command: Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let (mut command, mut process) = (tokio::process::Command::from(command), None);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let client = Self::connect(|| {
            let child = process.insert(command.spawn()?);
            child.stdout.take().zip(child.stdin.take()).ok_or(io::Error::other("it has no pipes"))
        });
        let client = client.await.map_err(|error| error.in_file(program))?;
        Ok(Self { _process: process.map(Arc::new), ..client })
    }

    /// The same over the output and input that `open` gives. It is called again if the server
    /// speaks only the stateless revision.
    pub async fn connect<Output, Input>(
        mut open: impl FnMut() -> io::Result<(Output, Input)>,
    ) -> Result<Self>
    where
        Output: AsyncRead + Send + Unpin + 'static,
        Input: AsyncWrite + Send + Unpin + 'static,
    {
        let too_slow = |_| Error::new(ErrorKind::Io, "the MCP server does not answer");
        let mut begin = async |lifecycle| {
            let session = ().serve_with_lifecycle(open().map_err(Error::io)?, lifecycle);
            timeout(START_TIME, session).await.map_err(too_slow)
        };
        // An older server can die of a probe for the stateless revision, so that comes second.
        let session = match begin(ClientLifecycleMode::Initialize).await? {
            Err(refusal @ ClientInitializeError::JsonRpcError(_)) => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                let stateless = begin(ClientLifecycleMode::Discover { preferred_versions }).await?;
                stateless.map_err(|_| failed(ErrorKind::Tool, refusal))?
            }
            session => session.map_err(|error| failed(ErrorKind::Io, error))?,
        };
        let tools = match timeout(START_TIME, session.list_all_tools()).await.map_err(too_slow)? {
            Err(refusal @ ServiceError::McpError(_)) => {
                let message = format!("the MCP server does not list its tools: {refusal}");
                return Err(Error::new(ErrorKind::Tool, message).caused_by(refusal));
            }
            tools => tools.map_err(|error| failed(ErrorKind::Io, error))?,
        };
        Ok(Self { session: Arc::new(session), tools: tools.into(), _process: None })
    }

    /// The server's tools. A name that providers would refuse is mended, so `orders.get` becomes
    /// `orders_get`. It fails if two then share a name.
    pub fn toolkit(&self) -> Result<Toolkit> {
        let tool = |listed: &rmcp::model::Tool| RemoteTool {
            client: self.clone(),
            name: name_for_models(&listed.name),
            listed: listed.clone(),
        };
        self.tools
            .iter()
            .map(tool)
            .fold(Toolkit::builder("mcp"), |toolkit, tool| toolkit.tool(tool))
            .build()
    }

    /// Calls a tool by its name in the [`toolkit`](Self::toolkit), if the `arguments` fit its schema.
    ///
    /// It fails if the server is gone, or has no such tool. What it says against a call is for the model to read.
    pub async fn call(&self, name: &str, arguments: &str) -> Result<Reply> {
        let tool = self.tools.iter().find(|tool| name_for_models(&tool.name) == name);
        let tool = tool.ok_or_else(|| {
            Error::new(ErrorKind::Tool, format!("the MCP server has no tool {name:?}"))
        })?;
        let arguments = match checked(&tool.input_schema, arguments) {
            Ok(arguments) => arguments,
            Err(refusal) => return Ok(refusal),
        };
        match self
            .session
            .call_tool(CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments))
            .await
        {
            Ok(result) if result.is_error == Some(true) => Ok(Reply::error(text_of(&result))),
            Ok(result) => Ok(Reply::ok(text_of(&result))),
            Err(ServiceError::McpError(refusal)) => Ok(Reply::error(refusal.message)),
            Err(error) => Err(failed(ErrorKind::Io, error)),
        }
    }

    /// Ends the session now, which closes the server's input.
    pub fn close(&self) {
        self.session.cancellation_token().cancel();
    }
}

struct RemoteTool {
    client: Client,
    name: String,
    listed: rmcp::model::Tool,
}

#[async_trait]
impl Tool for RemoteTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        self.listed
            .description
            .as_deref()
            .filter(|text| !is_blank(text))
            .unwrap_or(&self.listed.name)
    }

    fn schema(&self) -> Schema {
        (*self.listed.input_schema).clone().into()
    }

    async fn call(&self, arguments: &str, _: &CallContext<'_>) -> Reply {
        let reply = self.client.call(&self.name, arguments).await;
        reply.unwrap_or_else(|error| {
            Reply::error("The tool's server has stopped.").caused_by(&error)
        })
    }
}

fn failed(kind: ErrorKind, error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(kind, format!("the MCP server failed: {error}")).caused_by(error)
}

/// MCP allows names that providers refuse.
fn name_for_models(name: &str) -> String {
    let start =
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "tool_" };
    to_valid_name(&[start, name].concat())
}

fn text_of(result: &CallToolResult) -> String {
    if let (true, Some(structured)) = (result.content.is_empty(), &result.structured_content) {
        return structured.to_string();
    }
    let texts = result.content.iter().map(|block| {
        let block = json!(block);
        let text = block["text"].as_str().or(block["resource"]["text"].as_str());
        text.map_or_else(
            || {
                let about = ["type", "name", "uri", "description"]
                    .map(|key| block[key].as_str().or(block["resource"][key].as_str()));
                format!("[{}]", about.into_iter().flatten().collect::<Vec<_>>().join(" "))
            },
            str::to_owned,
        )
    });
    texts.collect::<Vec<_>>().join("\n")
}

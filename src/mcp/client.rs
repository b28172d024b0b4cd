//! Uses the tools of an MCP server.

use std::{
    io,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use rmcp::{
    RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
};
use schemars::Schema;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};

use super::{
    connection::{Connection, UNREADABLE},
    process::{Process, StopOnDrop},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    tool::{CallContext, InDoubt, Reply, Tool, Toolkit, checked, to_valid_name},
    trace::lock,
};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(120);
const CALL_TIME: Duration = Duration::from_secs(300);

/// A session with an MCP server, whose tools an agent can use. It needs a Tokio runtime.
///
/// The session ends when the last clone or toolkit of it is dropped. That closes the server's input.
/// A server that was [started](Self::start) here then has two seconds to finish, and two more after
/// `SIGTERM`, before it is killed. A runtime that is dropped waits for this.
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
    call_time: Duration,
    process: Arc<Mutex<Option<StopOnDrop>>>,
}

impl Client {
    /// Starts a server that talks on its standard input and output, and lists its tools.
    pub async fn start(command: Command) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let (mut command, mut process) = (tokio::process::Command::from(command), None);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let client = Self::connect(|| {
            let mut started = Process::start(&mut command)?;
            let pipes = started.child.stdout.take().zip(started.child.stdin.take());
            process = Some(StopOnDrop::new(started));
            pipes.ok_or(io::Error::other("it has no pipes"))
        });
        let client = client.await.map_err(|error| error.in_file(program))?;
        Ok(Self { process: Arc::new(Mutex::new(process)), ..client })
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
            let (output, input) = open().map_err(Error::io)?;
            let session = ().serve_with_lifecycle(Connection::new(output, input), lifecycle);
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
        Ok(Self {
            session: Arc::new(session),
            tools: tools.into(),
            call_time: CALL_TIME,
            process: Arc::default(),
        })
    }

    /// Sets how long a call may take, for this client and the toolkits that it gives from now on.
    /// The default is five minutes, and [`Duration::MAX`] means no limit.
    ///
    /// A call that takes longer is cancelled. The model reads that it may have taken effect.
    #[must_use]
    pub fn with_timeout(self, call_time: Duration) -> Self {
        Self { call_time, ..self }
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

    fn listed(&self, name: &str) -> Option<&rmcp::model::Tool> {
        self.tools.iter().find(|tool| name_for_models(&tool.name) == name)
    }

    /// Calls a tool by its name in the [`toolkit`](Self::toolkit), if the `arguments` fit its schema.
    ///
    /// It fails if the server is gone, or has no such tool. Any other failure is a reply for the
    /// model to read.
    pub async fn call(&self, name: &str, arguments: &str) -> Result<Reply> {
        let tool = self.listed(name).ok_or_else(|| {
            Error::new(ErrorKind::Tool, format!("the MCP server has no tool {name:?}"))
        })?;
        let arguments = match checked(&tool.input_schema, arguments) {
            Ok(arguments) => arguments,
            Err(refusal) => return Ok(refusal),
        };
        let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        // rmcp tells the server of a call that is dropped.
        let Ok(outcome) = timeout(self.call_time, self.session.call_tool(request)).await else {
            let seconds = self.call_time.as_secs_f64();
            return Ok(in_doubt(&format!("The tool gave no result within {seconds} seconds.")));
        };
        Ok(match outcome {
            Ok(result) if result.is_error == Some(true) => Reply::error(text_of(&result)),
            Ok(result) => Reply::ok(text_of(&result)),
            Err(ServiceError::McpError(error)) if error.code == UNREADABLE => {
                in_doubt(&error.message)
            }
            Err(ServiceError::McpError(refusal)) => match refusal.data {
                Some(data) => Reply::error(format!("{}\n{data}", refusal.message)),
                None => Reply::error(refusal.message),
            },
            Err(gone @ (ServiceError::TransportClosed | ServiceError::TransportSend(_))) => {
                return Err(failed(ErrorKind::Io, gone));
            }
            Err(error) => in_doubt("The server's reply is not a tool's result.").caused_by(&error),
        })
    }

    /// Ends the session now, as dropping its last clone would.
    pub fn close(&self) {
        self.session.cancellation_token().cancel();
        lock(&self.process).take();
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

    fn read_only_hint(&self) -> Option<bool> {
        self.listed.annotations.as_ref()?.read_only_hint
    }

    async fn call(&self, arguments: &str, _: &CallContext<'_>) -> Reply {
        let reply = self.client.call(&self.name, arguments).await;
        reply.unwrap_or_else(|error| in_doubt("The tool's server has stopped.").caused_by(&error))
    }
}

/// A model that reads only of a failure would pay a second time.
fn in_doubt(what_happened: &str) -> Reply {
    Reply::error(InDoubt::new(what_happened).to_string())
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

/// The connection has put every block into text.
fn text_of(result: &CallToolResult) -> String {
    let texts = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

//! Serves a toolset over the Model Context Protocol. [`Client`] uses another server's tools.
//!
//! ```no_run
//! use reasoning_toolkit::{ReasoningOptions, create_reasoning_tools, mcp};
//!
//! #[tokio::main]
//! async fn main() -> reasoning_toolkit::Result<()> {
//!     mcp::serve_stdio(create_reasoning_tools(ReasoningOptions::default())?).await
//! }
//! ```
//!
//! Clients of the handshake revisions and of the stateless 2026-07-28 revision are both served.
//! The toolset's instructions are the server's instructions, and also the prompt `instructions`.
//!
//! A process is not one conversation, so each tool gains an optional argument `run_id`. Calls with
//! the same id share a [`Run`](crate::Run), and the 128 runs that were used last are kept. A call
//! without one stands alone, and is refused if its tool has a checkpoint or requires a look-up.

mod client;
mod connection;
mod line;
mod pending;
pub(crate) mod process;
mod runs;
mod server;
mod tool_result;
mod transport;

use futures_util::{
    TryFutureExt,
    future::{join, try_join},
};
use rmcp::{ServiceExt, service::ServerInitializeError};
use tokio::io::{AsyncRead, AsyncWrite};

pub use self::client::Client;
use self::{server::Server, transport::Messages};
use crate::{
    error::{Error, ErrorKind, Result},
    toolset::Toolset,
};

/// Lets arguments that are over their own limit still get a refusal that the model can read.
const SPARE_LINE_BYTES: usize = 15 << 20;

/// Serves `tools` on standard input and output, until the client closes the input.
///
/// It needs a Tokio runtime. Your tools must not print to standard output.
pub async fn serve_stdio(tools: impl Into<Toolset>) -> Result<()> {
    serve(tools, tokio::io::stdin(), tokio::io::stdout()).await
}

/// Serves `tools` on any pair of streams, with one JSON-RPC message on each line.
///
/// It returns when the input has ended and every reply is written. Reading pauses while 1,024
/// requests wait for that, so a client must read replies while it sends more. A batch gets its
/// replies as one list.
///
/// # Errors
///
/// Fails if either stream does. Requests that came before a read error are still answered.
pub async fn serve(
    tools: impl Into<Toolset>,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Result<()> {
    let tools = tools.into();
    let max_line_bytes = tools.settings().max_argument_bytes.saturating_add(SPARE_LINE_BYTES);
    let server = Server::new(tools)?;
    let (messages, reading, writing) = transport::connect(input, output, max_line_bytes);
    // Only a failed write cuts the others short. After any other failure, replies still go out.
    let serving = async { Ok(join(session(server, messages), reading).await) };
    let ((served, read), ()) = try_join(serving, writing.map_err(failed)).await?;
    served.and(read.map_err(failed))
}

async fn session(server: Server, messages: Messages) -> Result<()> {
    match server.serve(messages).await {
        Ok(running) => running.waiting().await.map(drop).map_err(failed),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failed(error)),
    }
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::Io, format!("the MCP session failed: {error}")).caused_by(error)
}

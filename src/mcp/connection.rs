//! Carries messages between a server's streams and rmcp's client.
//!
//! rmcp's own transport drops a reply that it cannot parse, and its request then waits in vain.

use std::{collections::HashMap, io};

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use rmcp::{
    ErrorData, RoleClient,
    model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, ServerJsonRpcMessage, ServerResult},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncWrite, BufReader, Empty, empty};

use super::{
    line::{Line, read_line},
    tool_result,
};
use crate::input::{Scanner, mend_surrogates};

const MAX_MESSAGE_MIB: usize = 16;
const MAX_MESSAGE_BYTES: usize = MAX_MESSAGE_MIB << 20;

/// Marks the error that stands in for a reply which cannot be read. JSON-RPC reserves no such code.
pub(super) const UNREADABLE: ErrorCode = ErrorCode(-31_700);

pub(super) struct Connection<Input: AsyncWrite> {
    /// A stream keeps half a line when rmcp drops a `receive`.
    incoming: BoxStream<'static, ServerJsonRpcMessage>,
    outgoing: AsyncRwTransport<RoleClient, Empty, Input>,
}

impl<Input: AsyncWrite + Send + Unpin + 'static> Connection<Input> {
    pub fn new(output: impl AsyncRead + Send + Unpin + 'static, input: Input) -> Self {
        let incoming = stream::unfold(BufReader::new(output), |mut output| async {
            loop {
                let line = read_line(&mut output, MAX_MESSAGE_BYTES).await.ok()??;
                if let Some(message) = message_in(&line) {
                    return Some((message, output));
                }
            }
        });
        Self { incoming: incoming.fuse().boxed(), outgoing: AsyncRwTransport::new(empty(), input) }
    }
}

impl<Input: AsyncWrite + Send + Unpin + 'static> Transport<RoleClient> for Connection<Input> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.outgoing.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.next().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outgoing.close().await
    }
}

/// `None` for a line that is neither a message nor a broken reply, such as a stray `print`.
fn message_in(line: &Line) -> Option<ServerJsonRpcMessage> {
    let problem = match parse(line) {
        Ok(message) => return Some(message),
        Err(problem) => problem,
    };
    let outline = line.outline();
    outline.get("result").or(outline.get("error"))?;
    let id = serde_json::from_value(outline.get("id")?.clone()).ok()?;
    let error = ErrorData::new(UNREADABLE, format!("The server's reply is {problem}."), None);
    Some(JsonRpcMessage::error(error, Some(id)))
}

fn parse(line: &Line) -> Result<ServerJsonRpcMessage, String> {
    if line.is_over(MAX_MESSAGE_BYTES) {
        return Err(format!("over {MAX_MESSAGE_MIB} MiB, which is too large to read"));
    }
    let json = quote_non_numbers(&String::from_utf8_lossy(&mend_surrogates(line.text())));
    let fields: HashMap<String, &RawValue> =
        serde_json::from_str(&json).map_err(|error| format!("not valid JSON: {error}"))?;
    let id = fields.get("id").and_then(|id| serde_json::from_str(id.get()).ok());
    if let Some((id, result)) = id.zip(fields.get("result").copied().and_then(tool_result::as_text))
    {
        return Ok(JsonRpcMessage::response(ServerResult::CallToolResult(result), id));
    }
    let mut message: ServerJsonRpcMessage =
        serde_json::from_str(&json).map_err(|_| "not an MCP message")?;
    if let JsonRpcMessage::Response(response) = &mut message
        && let ServerResult::ListToolsResult(page) = &mut response.result
    {
        // Some servers end the list so, and would start over if they got that cursor back.
        page.next_cursor.take_if(|cursor| cursor.is_empty());
    }
    Ok(message)
}

/// Python writes `NaN` and `Infinity` bare, which JSON does not allow.
fn quote_non_numbers(json: &str) -> String {
    let (mut scanner, mut quoted, mut copied) = (Scanner::default(), String::new(), 0);
    for (at, next) in json.char_indices() {
        if !scanner.advance(next)
            && at >= copied
            && let Some(word) = ["NaN", "Infinity", "-Infinity"]
                .into_iter()
                .find(|word| json[at..].starts_with(word))
        {
            quoted.extend([&json[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    quoted + &json[copied..]
}

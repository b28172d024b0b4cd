//! JSON-RPC on lines. rmcp's own transport drops a line that it cannot parse, and leaves the
//! client waiting; this one answers it, under the request's id wherever that can be found.

use std::{io, sync::Arc};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{Mutex, mpsc},
    task::JoinHandle,
};

use crate::input::{BYTE_ORDER_MARK, Scanner, mend_surrogates};

const MAX_OUTLINE_BYTES: usize = 4096;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub(super) struct Lines<W> {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Arc<Mutex<W>>,
    /// Reading has a task of its own, because `receive` may be cancelled in mid-line.
    reader: JoinHandle<io::Result<()>>,
}

impl<W: AsyncWrite + Send + Unpin + 'static> Lines<W> {
    pub fn new(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: W,
        max_bytes: usize,
    ) -> Self {
        let output = Arc::new(Mutex::new(output));
        let (sender, messages) = mpsc::channel(1);
        let errors = output.clone();
        let reader = tokio::spawn(async move {
            let mut input = BufReader::new(input);
            while let Some(line) = read_line(&mut input, max_bytes).await? {
                match line.parse(max_bytes) {
                    Ok(message) => sender.send(message).await.map_err(io::Error::other)?,
                    Err(Some(error)) => write_line(&errors, error).await?,
                    Err(None) => {}
                }
            }
            Ok(())
        });
        Self { messages, output, reader }
    }
}

impl<W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer> for Lines<W> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move { write_line(&output, message).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}

impl<W> Drop for Lines<W> {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

async fn write_line(
    output: &Mutex<impl AsyncWrite + Unpin>,
    message: impl Serialize,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(&message)?;
    line.push(b'\n');
    let mut output = output.lock().await;
    output.write_all(&line).await?;
    output.flush().await
}

async fn read_line(
    input: &mut BufReader<impl AsyncRead + Unpin>,
    max_bytes: usize,
) -> io::Result<Option<Line>> {
    let mut line = Line::default();
    loop {
        let chunk = input.fill_buf().await?;
        if chunk.is_empty() {
            return Ok((!line.bytes.is_empty()).then_some(line));
        }
        let end = chunk.iter().position(|&byte| byte == b'\n');
        let used = end.map_or(chunk.len(), |end| end + 1);
        line.extend(&chunk[..used], max_bytes);
        input.consume(used);
        if end.is_some() {
            return Ok(Some(line));
        }
    }
}

#[derive(Default)]
struct Line {
    bytes: Vec<u8>,
    /// The message with its nested values emptied. It still parses when they are huge or broken.
    outline: Vec<u8>,
    scanner: Scanner,
}

impl Line {
    fn extend(&mut self, chunk: &[u8], max_bytes: usize) {
        if self.bytes.len() <= max_bytes {
            self.bytes.extend(chunk);
        }
        for &byte in chunk {
            let depth_before = self.scanner.depth;
            self.scanner.advance(char::from(byte));
            if depth_before.min(self.scanner.depth) <= 1 && self.outline.len() < MAX_OUTLINE_BYTES {
                self.outline.push(byte);
            }
        }
    }

    /// The message, or else the error to send back, if one is due.
    fn parse(&self, max_bytes: usize) -> Result<ClientJsonRpcMessage, Option<Value>> {
        let bytes =
            self.bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&self.bytes).trim_ascii();
        let (code, message) = if self.bytes.len() > max_bytes {
            (INVALID_REQUEST, format!("The message is over {max_bytes} bytes."))
        } else {
            match serde_json::from_slice(&mend_surrogates(bytes)) {
                Ok(message) => return Ok(message),
                Err(error) if error.is_data() => {
                    (INVALID_REQUEST, "The message is not a valid request.".into())
                }
                Err(error) => (PARSE_ERROR, format!("The message is not valid JSON: {error}.")),
            }
        };
        let outline = serde_json::from_slice::<Value>(&self.outline).unwrap_or_default();
        let id = outline.get("id").filter(|id| id.is_string() || id.is_number());
        // Notifications and responses are never answered, or two peers could trade errors for ever.
        let is_notification = outline.get("method").is_some() && outline.get("id").is_none();
        let is_response = outline.get("result").or(outline.get("error")).is_some();
        let is_due = !(bytes.is_empty() || is_notification || is_response);
        Err(is_due.then(
            || json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }),
        ))
    }
}

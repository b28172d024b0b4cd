//! Reads JSON-RPC from lines. A bad message gets an error, under its id wherever that can be found.

use std::io;

use rmcp::model::ClientJsonRpcMessage;
use serde_json::{Value, json, value::RawValue};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::input::{BYTE_ORDER_MARK, Scanner, mend_surrogates};

const MAX_OUTLINE_BYTES: usize = 4096;
const MAX_BATCH: usize = 1024;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// A message, or else the error to send back.
pub(super) type Message = Result<ClientJsonRpcMessage, Value>;

/// What one line holds.
pub(super) struct Incoming {
    pub messages: Vec<Message>,
    pub is_batch: bool,
    pub bytes: usize,
}

pub(super) async fn read_line(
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
pub(super) struct Line {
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

    pub fn parse(self, max_bytes: usize) -> Incoming {
        let batch = (!self.is_over(max_bytes) && self.text().starts_with(b"["))
            .then(|| serde_json::from_slice::<Vec<&RawValue>>(self.text()).ok())
            .flatten();
        let (messages, is_batch) = match batch {
            None => (self.message(max_bytes).into_iter().collect(), false),
            Some(items) if items.is_empty() || items.len() > MAX_BATCH => {
                let problem = format!("A batch must hold 1 to {MAX_BATCH} messages.");
                (vec![Err(invalid_request(None, &problem))], false)
            }
            Some(items) => {
                let messages = items.into_iter().filter_map(|item| {
                    let mut alone = Self::default();
                    alone.extend(item.get().as_bytes(), max_bytes);
                    alone.message(max_bytes)
                });
                (messages.collect(), true)
            }
        };
        Incoming { messages, is_batch, bytes: self.bytes.len() }
    }

    pub fn is_over(&self, max_bytes: usize) -> bool {
        self.bytes.len() > max_bytes
    }

    pub fn outline(&self) -> Value {
        serde_json::from_slice(&self.outline).unwrap_or_default()
    }

    pub fn text(&self) -> &[u8] {
        self.bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&self.bytes).trim_ascii()
    }

    /// `None` if there is no message, and no error is due either.
    fn message(&self, max_bytes: usize) -> Option<Message> {
        let (code, problem) = if self.is_over(max_bytes) {
            (INVALID_REQUEST, format!("The message is over {max_bytes} bytes."))
        } else {
            match serde_json::from_slice(&mend_surrogates(self.text())) {
                Ok(message) => return Some(Ok(message)),
                Err(error) if error.is_data() => {
                    (INVALID_REQUEST, "The message is not a valid request.".into())
                }
                Err(error) => (PARSE_ERROR, format!("The message is not valid JSON: {error}.")),
            }
        };
        let outline = self.outline();
        let id = outline.get("id").filter(|id| id.is_string() || id.is_number());
        // Notifications and responses are never answered, or two peers could trade errors for ever.
        let is_notification = outline.get("method").is_some() && outline.get("id").is_none();
        let is_response = outline.get("result").or(outline.get("error")).is_some();
        let is_due = !(self.text().is_empty() || is_notification || is_response);
        is_due.then(|| Err(error_reply(id, code, &problem)))
    }
}

pub(super) fn invalid_request(id: Option<&Value>, problem: &str) -> Value {
    error_reply(id, INVALID_REQUEST, problem)
}

/// An unknown id is left out, as revisions from 2025-11-25 on forbid `null`.
fn error_reply(id: Option<&Value>, code: i32, problem: &str) -> Value {
    let error = json!({ "code": code, "message": problem });
    match id {
        Some(id) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        None => json!({ "jsonrpc": "2.0", "error": error }),
    }
}

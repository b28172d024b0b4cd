//! The requests whose replies are not written yet. Reading waits while there are too many.

use std::{
    collections::{HashMap, hash_map::Entry},
    io,
    sync::{Arc, Mutex},
};

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::line::{Incoming, Message, invalid_request};
use crate::trace::lock;

const SLOTS: u32 = 1024;
/// A larger message takes several slots.
const BYTES_PER_SLOT: usize = 64 << 10;

pub(super) struct Pending {
    requests: Mutex<HashMap<RequestId, Arc<Replies>>>,
    slots: Arc<Semaphore>,
    /// The slots bound it.
    to_writer: mpsc::UnboundedSender<Outgoing>,
}

/// A line to write. It keeps its requests' slots until then.
pub(super) struct Outgoing {
    pub line: String,
    _slots: Option<OwnedSemaphorePermit>,
}

impl Pending {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Outgoing>) {
        let (to_writer, outgoing) = mpsc::unbounded_channel();
        let slots = Arc::new(Semaphore::new(SLOTS as usize));
        (Self { requests: Mutex::default(), slots, to_writer }, outgoing)
    }

    /// Waits until there is room for a line, and gives the messages that the server is to see.
    pub async fn admit(&self, line: Incoming) -> io::Result<Vec<ClientJsonRpcMessage>> {
        let slots = self.slots.clone().acquire_many_owned(slots_for(&line)).await;
        let replies = Arc::new(Replies {
            texts: Mutex::default(),
            is_batch: line.is_batch,
            slots: Some(slots.map_err(io::Error::other)?),
            to_writer: self.to_writer.clone(),
        });
        let mut admitted = Vec::new();
        for message in line.messages {
            match message.and_then(|message| self.track(message, &replies)) {
                Ok(message) => admitted.push(message),
                Err(error) => lock(&replies.texts).push(error.to_string()),
            }
        }
        Ok(admitted)
    }

    fn track(&self, message: ClientJsonRpcMessage, replies: &Arc<Replies>) -> Message {
        let mut requests = lock(&self.requests);
        match &message {
            JsonRpcMessage::Request(request) => {
                // rmcp would run both calls, and drop the reply to one.
                let Entry::Vacant(entry) = requests.entry(request.id.clone()) else {
                    let problem = "A request with this id is still under way.";
                    return Err(invalid_request(Some(&json!(request.id)), problem));
                };
                entry.insert(replies.clone());
            }
            JsonRpcMessage::Notification(sent) => {
                // A cancelled request gets no reply.
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    requests.remove(id);
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
        Ok(message)
    }

    pub fn send(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let text = serde_json::to_string(message)?;
        let id = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        let Some(id) = id else {
            let unasked = Outgoing { line: text + "\n", _slots: None };
            return self.to_writer.send(unasked).map_err(|_| io::ErrorKind::BrokenPipe.into());
        };
        if let Some(replies) = lock(&self.requests).remove(id) {
            lock(&replies.texts).push(text);
        }
        Ok(())
    }

    pub async fn all_written(&self) {
        drop(self.slots.acquire_many(SLOTS).await);
    }
}

/// None for a line that gets no reply, so that a cancellation passes when all slots are taken.
fn slots_for(line: &Incoming) -> u32 {
    let gets_reply =
        |message: &&Message| matches!(message, Ok(JsonRpcMessage::Request(_)) | Err(_));
    let slots = match line.messages.iter().filter(gets_reply).count() {
        0 => 0,
        replies => replies + line.bytes / BYTES_PER_SLOT,
    };
    u32::try_from(slots).unwrap_or(SLOTS).min(SLOTS)
}

/// The replies to one line. Its requests share this, and the last one to end sends it off.
struct Replies {
    texts: Mutex<Vec<String>>,
    is_batch: bool,
    slots: Option<OwnedSemaphorePermit>,
    to_writer: mpsc::UnboundedSender<Outgoing>,
}

impl Drop for Replies {
    fn drop(&mut self) {
        let texts = lock(&self.texts).join(",");
        if !texts.is_empty() {
            let line = if self.is_batch { format!("[{texts}]\n") } else { texts + "\n" };
            // A writer that is gone has reported why.
            let _ = self.to_writer.send(Outgoing { line, _slots: self.slots.take() });
        }
    }
}

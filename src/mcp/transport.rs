//! Carries messages between the client's streams and rmcp.
//!
//! rmcp's own transport drops a line that it cannot parse, reads without limit, and gives up on
//! unsent replies five seconds after the input ends.

use std::{future::ready, io, pin::pin, sync::Arc};

use futures_util::future::{Either, select};
use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter},
    sync::mpsc,
};

use super::{
    line::read_line,
    pending::{Outgoing, Pending},
};

/// rmcp's end of the connection.
pub(super) struct Messages {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    pending: Arc<Pending>,
}

/// Gives rmcp's end, and the work of reading and of writing, which must run beside the server.
pub(super) fn connect(
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
    max_line_bytes: usize,
) -> (Messages, impl Future<Output = io::Result<()>>, impl Future<Output = io::Result<()>>) {
    let (to_server, incoming) = mpsc::channel(1);
    let (pending, outgoing) = Pending::new();
    let messages = Messages { incoming, pending: Arc::new(pending) };
    let pending = messages.pending.clone();
    let reading = async move {
        let until_answered = pin!(async {
            let outcome = read(input, max_line_bytes, &pending, &to_server).await;
            // rmcp learns that the input has ended only once it has nothing left to lose.
            pending.all_written().await;
            outcome
        });
        match select(until_answered, pin!(to_server.closed())).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Ok(()),
        }
    };
    (messages, reading, write(output, outgoing))
}

async fn read(
    input: impl AsyncRead + Unpin,
    max_line_bytes: usize,
    pending: &Pending,
    to_server: &mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    while let Some(line) = read_line(&mut input, max_line_bytes).await? {
        for message in pending.admit(line.parse(max_line_bytes)).await? {
            to_server.send(message).await.map_err(io::Error::other)?;
        }
    }
    Ok(())
}

async fn write(
    output: impl AsyncWrite + Unpin,
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
) -> io::Result<()> {
    let mut output = BufWriter::new(output);
    while let Some(next) = outgoing.recv().await {
        output.write_all(next.line.as_bytes()).await?;
        if outgoing.is_empty() {
            output.flush().await?;
        }
    }
    Ok(())
}

impl Transport<RoleServer> for Messages {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        ready(self.pending.send(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! Clients' connections, which are closed when a client stalls.

use std::{
    io,
    net::SocketAddr,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    extract::connect_info::Connected,
    serve::{IncomingStream, Listener},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    time::{Sleep, sleep},
};

pub struct Connections {
    pub listener: TcpListener,
    pub timeout: Duration,
}

impl Listener for Connections {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let (socket, address) = Listener::accept(&mut self.listener).await;
        // Stream events are small, and must not wait for the next one.
        let _ = socket.set_nodelay(true);
        let deadline = || Deadline { timeout: self.timeout, timer: None };
        let receipt = Receipt(Arc::default());
        (Connection { socket, receipt, reading: deadline(), writing: deadline() }, address)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

/// Tells a connection that its request has arrived whole, so that the client may now be silent.
#[derive(Clone)]
pub struct Receipt(Arc<AtomicBool>);

impl Receipt {
    pub fn confirm(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Connected<IncomingStream<'_, Connections>> for Receipt {
    fn connect_info(stream: IncomingStream<'_, Connections>) -> Self {
        stream.io().receipt.clone()
    }
}

pub struct Connection {
    socket: TcpStream,
    receipt: Receipt,
    reading: Deadline,
    writing: Deadline,
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.socket).poll_read(context, buffer);
        if read.is_ready() {
            self.receipt.0.store(false, Ordering::Relaxed);
        } else if self.receipt.0.load(Ordering::Relaxed) {
            return Poll::Pending;
        }
        self.reading.watch(context, read)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write(context, bytes);
        self.writing.watch(context, written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}

/// Fails an operation that makes no progress for too long.
struct Deadline {
    timeout: Duration,
    timer: Option<Pin<Box<Sleep>>>,
}

impl Deadline {
    fn watch<T>(
        &mut self,
        context: &mut Context<'_>,
        progress: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if progress.is_ready() {
            self.timer = None;
            return progress;
        }
        ready!(
            self.timer.get_or_insert_with(|| Box::pin(sleep(self.timeout))).as_mut().poll(context)
        );
        Poll::Ready(Err(io::Error::new(io::ErrorKind::TimedOut, "the client stalled")))
    }
}

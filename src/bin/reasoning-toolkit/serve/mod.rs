//! `serve`: a stateless gateway that offers think as a built-in tool of the Responses API.

mod assembly;
mod choice;
mod connection;
mod conversation;
mod draft;
mod error;
mod events;
mod fields;
mod history;
mod hosted;
mod items;
mod log;
mod options;
mod output;
mod pairing;
mod request;
mod routes;
mod turn;
mod upstream;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use clap::value_parser;
use reasoning_toolkit::{Config, Toolset};
use tokio::net::TcpListener;

use self::{
    connection::{Connections, Receipt},
    log::Log,
    upstream::{UpstreamFlag, Upstreams},
};
use crate::{
    flags::{LogFlags, reviewed, without_agent},
    terminal,
};

#[derive(clap::Args)]
#[command(
    after_help = r#"Point an OpenAI SDK at http://127.0.0.1:6644/v1, and list {"type": "think"} or
{"type": "reasoning_tools"} among a request's tools.

Examples:
  reasoning-toolkit serve --upstream https://api.openai.com/v1
  reasoning-toolkit serve --upstream local=http://127.0.0.1:8080/v1 --upstream openai=https://api.openai.com/v1"#
)]
pub struct Args {
    /// A server with the Responses API; repeat it with names, and pick one with the model NAME@MODEL
    #[arg(long, required = true, value_name = "[NAME=]URL")]
    upstream: Vec<UpstreamFlag>,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:6644", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// The most upstream requests for one response; the last of them must answer
    #[arg(long, default_value_t = 16, value_name = "N", value_parser = value_parser!(u16).range(2..))]
    max_turns: u16,
    /// Give up on an upstream request, or on a write to the log, after this long
    #[arg(long, default_value_t = 600, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Drop a client that stops sending its request, or reading the reply, for this long
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    client_timeout: u32,
    /// Refuse larger requests
    #[arg(long, default_value_t = 16 << 20, value_name = "BYTES")]
    max_body_bytes: usize,
    #[command(flatten)]
    log: LogFlags,
}

/// What all requests share. None of it changes.
struct Gateway {
    upstreams: Upstreams,
    config: Config,
    /// What the config gives before a request adds to it.
    operators: Toolset,
    log: Option<Log>,
    max_turns: u16,
    max_body_bytes: usize,
}

pub async fn main(args: Args, config: Config) -> Result<()> {
    // A mistake in the options is the operator's, and must not wait to become a client's 400.
    without_agent(&config)?.check_for_bare_run()?;
    let operators = reviewed(config.clone().into_builder()?.build()?);
    let timeout = Duration::from_secs(args.timeout.into());
    let gateway = Gateway {
        upstreams: Upstreams::new(args.upstream, timeout)?,
        config,
        operators,
        log: args.log.sink()?.map(|sink| Log::new(sink, timeout)),
        max_turns: args.max_turns,
        max_body_bytes: args.max_body_bytes,
    };
    let stop = stop_requested()?;
    let listener = TcpListener::bind(args.listen)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    terminal::report("listening", format_args!("http://{}/v1", listener.local_addr()?));

    let connections =
        Connections { listener, timeout: Duration::from_secs(args.client_timeout.into()) };
    let service = routes::router(gateway).into_make_service_with_connect_info::<Receipt>();
    Ok(axum::serve(connections, service).with_graceful_shutdown(stop).await?)
}

#[cfg(unix)]
fn stop_requested() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        terminate.recv().await;
    })
}

#[cfg(not(unix))]
fn stop_requested() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

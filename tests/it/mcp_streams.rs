//! The MCP server under cancellations, batches, floods and failing streams.

use std::{
    future::pending,
    io::{self, Cursor},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures::FutureExt;
use reasoning_toolkit::*;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, ReadBuf, duplex},
    sync::Notify,
    task::yield_now,
};

use crate::{mcp::request, support::*};

fn numbered(id: usize, tool: &str) -> Value {
    let mut request = request(tool, json!({ "id": 1 }));
    request["id"] = id.into();
    request
}

fn cancel(id: usize) -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } })
}

fn lines(messages: impl IntoIterator<Item = Value>) -> Cursor<String> {
    Cursor::new(messages.into_iter().map(|message| format!("{message}\n")).collect())
}

async fn all_replies(mut output: impl AsyncRead + Unpin) -> Vec<Value> {
    let mut text = String::new();
    output.read_to_string(&mut text).await.unwrap();
    json_lines(&text)
}

async fn session(
    tools: ToolsetBuilder,
    input: impl AsyncRead + Send + Unpin + 'static,
) -> (Result<()>, Vec<Value>) {
    let (ours, theirs) = duplex(1 << 16);
    tokio::join!(mcp::serve(tools.build().unwrap(), input, theirs), all_replies(ours))
}

fn endless_tool(started: Arc<Notify>) -> FunctionTool {
    create_tool("endless", "Never ends.", move |_: Order| {
        started.notify_one();
        pending::<()>().map(|()| Ok(""))
    })
}

#[tokio::test]
async fn a_cancelled_call_is_stopped_and_recorded_and_gets_no_reply() {
    let (started, seen) = (Arc::new(Notify::new()), Collector::default());
    let (mut client, input) = duplex(1 << 16);
    let cancelling = async {
        client.write_all(lines([numbered(1, "endless")]).get_ref().as_bytes()).await.unwrap();
        started.notified().await;
        client.write_all(lines([cancel(1)]).get_ref().as_bytes()).await.unwrap();
        drop(client);
    };
    let tools = agent().tool(endless_tool(started.clone())).sink(seen.sink());
    let ((outcome, replies), ()) = tokio::join!(session(tools, input), cancelling);
    outcome.unwrap();
    assert_eq!(replies, [] as [Value; 0]);
    assert_has(json!(seen.events()), &["endless", "cancelled"]);
}

#[tokio::test]
async fn a_flood_waits_for_a_slow_reader_and_loses_no_reply() {
    let (seen, (ours, theirs)) = (Collector::default(), duplex(1 << 10));
    let tools = agent().sink(seen.sink()).build().unwrap();
    let flood = lines((0..2000).map(|id| numbered(id, "lookup")));
    let server = tokio::spawn(mcp::serve(tools, flood, theirs));
    // All tasks share this thread, so each yield lets the server go as far as it can.
    for _ in 0..20_000 {
        yield_now().await;
    }
    let ran = seen.events().len();
    assert!((1024..1200).contains(&ran), "{ran} calls ran");

    let mut ids: Vec<_> =
        all_replies(ours).await.iter().map(|reply| reply["id"].as_u64()).collect();
    ids.sort();
    assert_eq!(ids, (0..2000).map(Some).collect::<Vec<_>>());
    server.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_batch_gets_its_replies_as_one_list() {
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {
        "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "c", "version": "1" } } });
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    let batch = json!([ping, ping, 5, numbered(2, "endless"), cancel(2), numbered(3, "lookup")]);
    let input = lines([hello, json!([ready]), json!([]), json!(vec![ping; 1025]), batch]);
    let (outcome, replies) = session(agent().tool(endless_tool(Arc::default())), input).await;
    outcome.unwrap();

    let brief = |reply: &Value| format!("{} {}", reply["id"], reply["error"]["code"]);
    let (lists, singles): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.is_array());
    let sorted = |replies: Vec<&Value>| {
        let mut briefs: Vec<_> = replies.into_iter().map(brief).collect();
        briefs.sort();
        briefs
    };
    assert_eq!(sorted(singles), ["0 null", "null -32600", "null -32600"]);
    assert_eq!(lists.len(), 1);
    assert_eq!(
        sorted(lists[0].as_array().unwrap().iter().collect()),
        ["1 -32600", "1 null", "3 null", "null -32600"]
    );
}

struct Broken;

impl AsyncRead for Broken {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, _: &mut ReadBuf) -> Poll<io::Result<()>> {
        Poll::Ready(Err(io::Error::other("the line is down")))
    }
}

#[tokio::test]
async fn a_read_error_fails_the_session_after_earlier_requests_are_answered() {
    for requests in [0, 3] {
        let input = lines((0..requests).map(|id| numbered(id, "lookup"))).chain(Broken);
        let (outcome, replies) = session(agent(), input).await;
        assert_has(outcome.unwrap_err(), &["the line is down"]);
        assert_eq!(replies.len(), requests);
    }
}

#[tokio::test]
async fn a_reply_that_cannot_be_written_fails_the_session() {
    let (_, closed) = duplex(1);
    let served = mcp::serve(agent().build().unwrap(), lines([numbered(1, "lookup")]), closed);
    assert_eq!(served.await.unwrap_err().kind(), ErrorKind::Io);
}

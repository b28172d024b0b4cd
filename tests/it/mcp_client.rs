//! The client, against scripted servers that write raw lines.

use std::time::Duration;

use reasoning_toolkit::{mcp::Client, *};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::mpsc,
    time::timeout,
};

use crate::support::*;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(20);
const HELLO: &str = r#"{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}"#;
const FINE: &str = r#""result":{"content":[{"type":"text","text":"Fine."}]}"#;

/// A server with two pages of tools. It answers `orders` with `outcome`, `fine` in the usual way,
/// and `silent` never. The receiver gets all that it reads.
async fn shop(outcome: &str, last_cursor: Value) -> (Client, mpsc::UnboundedReceiver<Value>) {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let ((seen, received), outcome) = (mpsc::unbounded_channel(), outcome.to_owned());
    tokio::spawn(async move {
        let (input, mut output) = tokio::io::split(theirs);
        let mut lines = BufReader::new(input).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let request: Value = serde_json::from_str(&line).unwrap();
            let _ = seen.send(request.clone());
            let tool = |name, annotations| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": annotations });
            let page = |tools, next| {
                format!(r#""result":{}"#, json!({ "tools": tools, "nextCursor": next }))
            };
            let params = &request["params"];
            let outcome = match (request["method"].as_str().unwrap(), params["name"].as_str()) {
                ("initialize", _) => format!(r#""result":{HELLO}"#),
                ("tools/list", _) if params["cursor"] == "2" => page(
                    json!([
                        tool("fine", json!({ "readOnlyHint": false })),
                        tool("silent", json!({}))
                    ]),
                    last_cursor.clone(),
                ),
                ("tools/list", _) => {
                    page(json!([tool("orders", json!({ "readOnlyHint": true }))]), json!("2"))
                }
                (_, Some("orders")) => outcome.clone(),
                (_, Some("fine")) => FINE.into(),
                _ => continue,
            };
            let lines =
                format!("Working…\n{{\"jsonrpc\":\"2.0\",{outcome},\"id\":{}}}\n", request["id"]);
            output.write_all(lines.as_bytes()).await.unwrap();
        }
    });
    let mut streams = Some(tokio::io::split(ours));
    (Client::connect(|| Ok(streams.take().unwrap())).await.unwrap(), received)
}

/// What the model reads of this outcome. The session must outlive it.
async fn reply_to(outcome: &str) -> Reply {
    let run =
        start(Toolset::builder().toolkit(shop(outcome, Value::Null).await.0.toolkit().unwrap()));
    let reply = timeout(PATIENCE, run.call("orders", "{}")).await.expect("a reply");
    assert_eq!(run.call("fine", "{}").await.content(), "Fine.");
    reply
}

async fn text_of(texts: &[&str], structured: &str) -> String {
    let blocks: Value = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
    let result = format!(r#""result":{{"content":{blocks},"structuredContent":{structured}}}"#);
    reply_to(&result).await.content().into()
}

#[tokio::test]
async fn structured_content_follows_a_text_that_lacks_it() {
    assert_eq!(text_of(&["2 orders"], r#"{"ids": [7, 9]}"#).await, "2 orders\n{\"ids\":[7,9]}");
    let long_id = r#"{"id":123456789012345678901234567890}"#;
    assert_eq!(text_of(&[], long_id).await, long_id);
    assert_eq!(text_of(&[], r#"{"result":[]}"#).await, r#"{"result":[]}"#);
    assert_eq!(text_of(&["7"], r#"{"result":[7,9]}"#).await, "7\n{\"result\":[7,9]}");

    let failure = r#""result":{"content":[{"type":"text","text":"No."}],"structuredContent":{"code":4},"isError":true}"#;
    let reply = reply_to(failure).await;
    assert_eq!((reply.content(), reply.is_error()), ("No.\n{\"code\":4}", true));
}

#[tokio::test]
async fn structured_content_is_not_said_twice() {
    for (texts, structured) in [
        (&["Found:", "{ \"b\": 2, \"a\": 1 }"][..], r#"{"a":1,"b":2}"#),
        (&["paid 5"], r#"{"result":"paid 5"}"#),
        (&["7", "nine"], r#"{"result":[7,"nine"]}"#),
        (&["Done."], "null"),
    ] {
        assert_eq!(text_of(texts, structured).await, texts.join("\n"));
    }
}

#[tokio::test]
async fn the_data_of_an_error_is_kept() {
    let reply =
        reply_to(r#""error":{"code":-32602,"message":"Bad id.","data":{"known":[7]}}"#).await;
    assert_eq!((reply.content(), reply.is_error()), ("Bad id.\n{\"known\":[7]}", true));
}

#[tokio::test]
async fn numbers_that_json_lacks_are_read() {
    assert_eq!(
        text_of(&[], r#"{"a": NaN, "b": [Infinity, -Infinity], "c": "a NaN"}"#).await,
        r#"{"a":"NaN","b":["Infinity","-Infinity"],"c":"a NaN"}"#
    );
}

#[tokio::test]
async fn half_a_character_is_read() {
    let reply = reply_to(r#""result":{"content":[{"type":"text","text":"a \ud83d"}]}"#).await;
    assert_eq!(reply.content(), "a \u{fffd}");
}

#[tokio::test]
async fn an_unknown_block_is_named_beside_the_rest() {
    let blocks =
        json!([{ "type": "text", "text": "Paid." }, { "type": "video", "uri": "file:///7.mp4" }]);
    let reply = reply_to(&format!(r#""result":{{"content":{blocks}}}"#)).await;
    assert_eq!((reply.content(), reply.is_error()), ("Paid.\n[video file:///7.mp4]", false));
}

#[tokio::test]
async fn a_reply_that_cannot_be_read_says_why() {
    for (outcome, why) in [
        (FINE.replace("Fine.", &"x".repeat(20_000_000)), "over 16 MiB"),
        (r#""result":{"content":[oops]}"#.into(), "not valid JSON"),
        (r#""result":{"content":7}"#.into(), "not a tool's result"),
        (r#""error":"no""#.into(), "not an MCP message"),
    ] {
        let reply = reply_to(&outcome).await;
        assert!(reply.is_error());
        assert_has(reply.content(), &[why, "may have taken effect"]);
    }
}

#[tokio::test]
async fn an_empty_cursor_ends_the_list() {
    let toolkit = shop(FINE, json!("")).await.0.toolkit().unwrap();
    let names: Vec<_> = toolkit.tools().iter().map(|tool| tool.name()).collect();
    assert_eq!(names, ["orders", "fine", "silent"]);
}

#[tokio::test]
async fn a_silent_call_is_cancelled_and_the_session_goes_on() {
    let (client, mut seen) = shop(FINE, Value::Null).await;
    let hasty = client.clone().with_timeout(Duration::from_millis(50));
    let run = start(Toolset::builder().toolkit(hasty.toolkit().unwrap()));
    let reply = timeout(PATIENCE, run.call("silent", "{}")).await.unwrap();
    assert!(reply.is_error());
    assert_has(reply.content(), &["within 0.05 seconds", "may have taken effect"]);

    let mut next = async |method: &str| loop {
        let message = timeout(PATIENCE, seen.recv()).await.unwrap().unwrap();
        if message["method"] == method {
            break message;
        }
    };
    let id = next("tools/call").await["id"].take();
    assert_eq!(next("notifications/cancelled").await["params"]["requestId"], id);
    let patient = client.with_timeout(Duration::MAX);
    assert_eq!(patient.call("fine", "{}").await.unwrap().content(), "Fine.");
}

#[tokio::test]
async fn hints_are_kept_and_a_closed_session_says_so() {
    let (client, _) = shop(FINE, Value::Null).await;
    let toolkit = client.toolkit().unwrap();
    let hints = ["orders", "fine", "silent"].map(|name| {
        toolkit.tools().iter().find(|tool| tool.name() == name).unwrap().read_only_hint()
    });
    assert_eq!(hints, [Some(true), Some(false), None]);
    client.close();
    assert_eq!(client.call("silent", "{}").await.unwrap_err().kind(), ErrorKind::Io);
}

/// Starts a shell script that does `at_the_end` once its input is closed. Then the client is
/// dropped, and the runtime too, as at the end of `main`.
#[cfg(unix)]
fn use_and_drop(at_the_end: &str) -> Folder {
    let script = format!(
        r#"echo $$ > pid
        while read -r line; do
          id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
          case $line in
            *'"initialize"'*) echo '{{"jsonrpc":"2.0","id":'$id',"result":{HELLO}}}' ;;
            *tools/list*) echo '{{"jsonrpc":"2.0","id":'$id',"result":{{"tools":[]}}}}' ;;
          esac
        done
        {at_the_end}"#
    );
    let (folder, mut command) = (Folder::new(), std::process::Command::new("sh"));
    command.args(["-c", &script]).current_dir(folder.path(""));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { drop(Client::start(command).await.unwrap()) });
    folder
}

#[cfg(unix)]
#[test]
fn a_server_may_finish_saving() {
    assert!(use_and_drop("sleep 0.2; touch saved").path("saved").exists());
}

#[cfg(unix)]
#[test]
fn a_server_that_stays_is_asked_to_end_and_then_made_to() {
    let folder = use_and_drop(
        "trap 'touch asked' TERM; for _ in $(seq 20); do sleep 1 & wait; done; touch stayed",
    );
    assert!(folder.path("asked").exists());
    let pid = std::fs::read_to_string(folder.path("pid")).unwrap();
    let probe = std::process::Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).output();
    assert!(!probe.unwrap().status.success() && !folder.path("stayed").exists());
}

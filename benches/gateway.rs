//! What the gateway adds to a conversation of two upstream turns: a thought, then the answer.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use axum::{Json, Router, routing::post, serve::ListenerExt};
use criterion::Criterion;
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

async fn scripted_upstream(Json(request): Json<Value>) -> Json<Value> {
    let item = if request["input"].to_string().contains("function_call_output") {
        json!({ "type": "message", "id": "m", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] })
    } else {
        json!({ "type": "function_call", "id": "f", "call_id": "c", "name": "think", "arguments": include_str!("support/call.json") })
    };
    Json(
        json!({ "id": "r", "status": "completed", "output": [item], "usage": { "total_tokens": 9 } }),
    )
}

fn main() {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let upstream = format!("http://{}/v1", listener.local_addr().unwrap());
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    runtime.spawn(
        axum::serve(listener, Router::new().route("/v1/responses", post(scripted_upstream)))
            .into_future(),
    );

    let mut gateway = Command::new(env!("CARGO_BIN_EXE_reasoning-toolkit"))
        .args(["serve", "--listen", "127.0.0.1:0", "--upstream", &upstream])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let announcement =
        BufReader::new(gateway.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = json!({ "model": "m", "input": "Hi", "tools": [{ "type": "reasoning_tools" }] });
    let ask = |base: &str| {
        let sent = client.post(format!("{base}/responses")).json(&request);
        runtime
            .block_on(async { sent.send().await?.error_for_status()?.json::<Value>().await })
            .unwrap()
    };
    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("two_turns_direct", |bench| {
        bench.iter(|| (ask(&upstream), ask(&upstream)))
    });
    criterion.bench_function("two_turns_through_gateway", |bench| {
        bench.iter(|| {
            assert_eq!(
                ask(announcement.trim_start_matches("listening: "))["usage"]["total_tokens"],
                18
            )
        });
    });
    criterion.final_summary();
    gateway.kill().unwrap();
    gateway.wait().unwrap();
}

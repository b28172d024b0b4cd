//! What `eval` costs over 10,000 runs of a scripted model. The memory figure needs Linux's `/proc`.

use std::{
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use axum::{Json, Router, routing::post, serve::ListenerExt};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

const TASKS: u32 = 1000;
const TRIALS: u32 = 5;
const RUNS: u32 = 2 * TASKS * TRIALS;

/// Thinks if it can, looks the order up, and refunds it.
async fn scripted_model(Json(request): Json<Value>) -> Json<Value> {
    let results =
        request["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    let cannot_think = request["tools"][0]["function"]["name"] != "think";
    let moves = [("think", include_str!("support/call.json")), ("lookup", "{}"), ("refund", "{}")];
    let (name, arguments) = moves[results.count() + usize::from(cannot_think)];
    let call = json!({ "id": "c", "type": "function", "function": { "name": name, "arguments": arguments } });
    Json(json!({
        "id": "r",
        "model": "m",
        "choices": [{ "index": 0, "finish_reason": "tool_calls", "message": { "role": "assistant", "tool_calls": [call] } }],
        "usage": { "prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12 },
    }))
}

fn suite() -> Value {
    let task =
        |id| json!({ "id": id, "user": "Refund it.", "expect": { "calls": ["lookup", "refund"] } });
    json!({
        "tools": [
            { "name": "lookup", "description": "Finds the order.", "result": "3 days old" },
            { "name": "refund", "description": "Pays.", "result": "done", "ends_run": true },
        ],
        "tasks": (0..TASKS).map(task).collect::<Value>(),
    })
}

fn main() {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    let router = Router::new().route("/v1/chat/completions", post(scripted_model));
    runtime.spawn(axum::serve(listener, router).into_future());

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("suite.json"), suite().to_string()).unwrap();
    let started = Instant::now();
    let mut eval = Command::new(env!("CARGO_BIN_EXE_reasoning-toolkit"))
        .args(["eval", "suite.json", "--model", "llamacpp:m", "--log", "log", "--fail-under", "1"])
        .args(["--trials", &TRIALS.to_string()])
        .current_dir(&folder)
        .env("LLAMACPP_API_BASE_URL", url)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = None;
    while eval.try_wait().unwrap().is_none() {
        peak = peak_memory(eval.id()).or(peak);
        thread::sleep(Duration::from_millis(5));
    }
    assert!(eval.wait().unwrap().success());
    println!(
        "{RUNS} runs of eval: {:.2?} each, the scripted model's time included, and at most {}",
        started.elapsed() / RUNS,
        peak.as_deref().unwrap_or("an unknown amount of memory"),
    );
}

fn peak_memory(process: u32) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned())
}

//! What the gateway logs, and what it does while it cannot.

use serde_json::json;

use super::{Gateway, request};
use crate::{cli::scripted::*, support::*};

#[tokio::test]
async fn a_retried_request_logs_its_input_once_and_text_keeps_its_place() {
    let model = Model::playing([
        Move::Raw(429, vec![], json!({})),
        Move::Raw(200, vec![], json!({ "error": "Busy." })),
        Move::Both("Let me think.".into(), vec![("think", r#"{"thought":"Hm."}"#.into())]),
        says("42"),
    ]);
    let folder = Folder::new();
    let log = folder.path("log");
    let gateway = Gateway::start(&["--upstream", &model.url, "--log", log.to_str().unwrap()]);
    for status in [429, 502, 200] {
        assert_eq!(gateway.post(request(json!({}))).await.0, status);
    }
    assert_eq!(kinds(&read_log(log)), ["user_message", "answer", "step", "answer"]);
}

#[tokio::test]
async fn a_log_without_text_holds_no_invented_name() {
    let model = Model::playing([calls("card_4111", "x".repeat(3 << 19)), says("Done.")]);
    let folder = Folder::new();
    let log = folder.path("log");
    let flags = ["--upstream", &model.url, "--detail", "no-text", "--log", log.to_str().unwrap()];
    Gateway::start(&flags).post(request(json!({}))).await;
    assert_eq!(kinds(&read_log(&log)), ["user_message", "refusal", "answer"]);
    assert_eq!(tokens(&read_log(&log)), [(10, 20); 2]);
    assert!(!std::fs::read_to_string(log).unwrap().contains("card_4111"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_stalled_log_holds_up_only_the_requests_that_need_it() {
    let (model, folder) = (Model::playing([says("Done.")]), Folder::new());
    let log = folder.write("log", "");
    let flags = ["--upstream", &model.url, "--timeout", "2", "--log", log.to_str().unwrap()];
    let mut gateway = Gateway::start(&flags);
    let holder = std::fs::File::open(&log).unwrap();
    holder.lock().unwrap();

    // More than the gateway has threads.
    let count = std::thread::available_parallelism().unwrap().get() + 1;
    let waiting = (0..count).map(|_| gateway.post(request(json!({}))));
    for (status, response) in futures::future::join_all(waiting).await {
        assert_eq!((status, &response["error"]["code"]), (504, &json!("log_timeout")));
    }
    assert_eq!(gateway.post(request(json!({ "tools": [] }))).await.0, 200);
    assert!(gateway.terminate().success());
}

//! Headers, errors and connections.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use axum::{Json, Router, http::Uri};
use serde_json::json;

use super::{Gateway, request};
use crate::cli::scripted::*;

#[tokio::test]
async fn an_error_under_status_200_keeps_its_message_and_code() {
    let error = json!({ "message": "Too long.", "code": "context_length_exceeded" });
    let model = Model::playing([Move::Raw(200, vec![], json!({ "error": error }))]);
    let (status, body) = Gateway::start(&["--upstream", &model.url]).post(request(json!({}))).await;
    let got = json!({ "message": body["error"]["message"], "code": body["error"]["code"] });
    assert_eq!((status, got), (502, error));
}

#[tokio::test]
async fn the_key_goes_up_and_the_request_id_and_limits_come_back() {
    let headers =
        ["x-request-id", "x-ratelimit-remaining-tokens", "content-encoding", "set-cookie"];
    let values = headers.map(|name| (name, "identity".to_owned()));
    let model = Model::playing([Move::Raw(200, values.into(), json!({ "output": [] }))]);
    let gateway = Gateway::start(&["--upstream", &model.url]);
    for (fields, is_passed_through) in
        [(json!({}), false), (json!({ "stream": true }), false), (json!({ "tools": [] }), true)]
    {
        let sent = gateway.client.post(&gateway.url).header("api-key", "k").json(&request(fields));
        let reply = sent.send().await.unwrap();
        let came_back = headers.map(|name| reply.headers().contains_key(name));
        assert_eq!(came_back, [true, true, is_passed_through, false]);
    }
    assert!(model.headers().iter().all(|sent| sent["api-key"] == "k"));
}

#[tokio::test]
async fn the_query_string_goes_up_behind_the_operators() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let upstream = format!("http://{}/v1?region=eu", listener.local_addr().unwrap());
    let echo =
        |uri: Uri, _: String| async move { Json(json!({ "output": [], "query": uri.query() })) };
    tokio::spawn(axum::serve(listener, Router::new().fallback(echo)).into_future());

    let mut gateway = Gateway::start(&["--upstream", &upstream]);
    gateway.url += "?api-version=a%20b&region=us";
    for fields in [json!({}), json!({ "tools": [] })] {
        assert_eq!(gateway.post(request(fields)).await.1["query"], "region=eu&api-version=a%20b");
    }
}

fn connect(gateway: &Gateway, sent: &str) -> TcpStream {
    let mut socket = TcpStream::connect(gateway.url.split('/').nth(2).unwrap()).unwrap();
    socket.write_all(sent.as_bytes()).unwrap();
    socket
}

fn post(length: usize, body: &str) -> String {
    format!("POST /v1/responses HTTP/1.1\r\nhost: a\r\ncontent-length: {length}\r\n\r\n{body}")
}

#[cfg(unix)]
#[test]
fn clients_that_stop_sending_or_reading_do_not_hold_up_sigterm() {
    let model = Model::playing([says("x".repeat(16 << 20))]);
    let mut gateway = Gateway::start(&["--upstream", &model.url, "--client-timeout", "1"]);
    let body = request(json!({ "tools": [] })).to_string();
    let _half_sent = [connect(&gateway, "POST /v1/resp"), connect(&gateway, &post(9, "{"))];
    let mut not_reading = connect(&gateway, &post(body.len(), &body));
    not_reading.read_exact(&mut [0]).unwrap();
    assert!(gateway.terminate().success());
}

#[tokio::test]
async fn a_client_may_be_silent_while_it_waits_for_the_upstream() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = format!("http://{}", silent.local_addr().unwrap());
    let gateway =
        Gateway::start(&["--upstream", &upstream, "--timeout", "2", "--client-timeout", "1"]);
    assert_eq!(gateway.post(request(json!({}))).await.1["error"]["code"], "upstream_timeout");
}

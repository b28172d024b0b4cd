//! Where `run` sends its requests, and how it takes a bad connection.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use serde_json::json;

use super::{Finished, command, finish, run::ask, scripted::*};
use crate::support::*;

/// A request that ignores its base URL ends at `proxy`, and never at a real service.
fn ask_with(provider: &str, proxy: &Model, variables: &[(&str, &str)]) -> Finished {
    let mut command = command(&["run", "--model", &format!("{provider}:m"), "Hi"]);
    command.envs([("ALL_PROXY", proxy.url.as_str()), ("NO_PROXY", "127.0.0.1")]);
    finish(command.envs(variables.iter().copied()), "")
}

#[test]
fn each_documented_key_and_base_url_is_used() {
    let candidate = json!({ "content": { "role": "model", "parts": [{ "text": "Done." }] }, "finishReason": "STOP" });
    let gemini = Move::Raw(200, vec![], json!({ "candidates": [candidate] }));
    let cases = [
        ("openai", "OPENAI_BASE_URL", "/v1", "/v1/responses"),
        ("anthropic", "ANTHROPIC_BASE_URL", "", "/v1/messages"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/v1/", "/v1/messages"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "/", "/v1beta/models/m:generateContent"),
        ("ollama", "OLLAMA_API_BASE_URL", "", "/v1/chat/completions"),
        ("ollama", "OLLAMA_API_BASE_URL", "/v1/", "/v1/chat/completions"),
        ("llamacpp", "LLAMACPP_API_BASE_URL", "/v1", "/v1/chat/completions"),
    ];
    let proxy = Model::playing([says("Astray.")]);
    for (provider, variable, suffix, path) in cases {
        let model =
            Model::playing([if provider == "gemini" { gemini.clone() } else { says("Done.") }]);
        let (url, key) =
            (model.url.clone() + suffix, format!("{}_API_KEY", provider.to_uppercase()));
        let variables = [
            (variable, url.as_str()),
            (&key, "secret-key"),
            ("OPENAI_ORG_ID", "org-1"),
            ("OPENAI_PROJECT_ID", "proj-1"),
        ];
        assert_eq!(ask_with(provider, &proxy, &variables).output(), "Done.\n", "{provider}");

        let (sent_to, headers) = (&model.paths()[0], &model.headers()[0]);
        assert_eq!(sent_to.split('?').next(), Some(path));
        assert_has(format!("{sent_to} {headers:?}"), &["secret-key"]);
        for (name, value) in [("openai-organization", "org-1"), ("openai-project", "proj-1")] {
            let sent = headers.get(name).map(|value| value.to_str().unwrap());
            assert_eq!(sent, (provider == "openai").then_some(value));
        }
    }
}

#[test]
fn other_providers_take_their_own_variables() {
    let chat = ("/chat/completions", "authorization");
    let azure = "/openai/deployments/m/chat/completions?api-version=1";
    let cases = [
        ("zai", "ZAI_API_BASE", "ZAI_API_KEY", chat),
        ("zai/openai", "ZAI_API_BASE", "ZAI_API_KEY", chat),
        ("zai/anthropic", "ZAI_ANTHROPIC_API_BASE", "ZAI_API_KEY", ("/v1/messages", "x-api-key")),
        ("xiaomimimo", "XIAOMI_MIMO_API_BASE", "XIAOMI_MIMO_API_KEY", chat),
        ("azure.openai", "AZURE_ENDPOINT", "AZURE_API_KEY", (azure, "api-key")),
        ("azure.openai", "AZURE_ENDPOINT", "AZURE_TOKEN", (azure, "authorization")),
    ];
    let proxy = Model::playing([says("Astray.")]);
    for (provider, url, key, (path, header)) in cases {
        let model = Model::playing([says("Done.")]);
        let variables = [(url, &*model.url), (key, "secret-key"), ("AZURE_API_VERSION", "1")];
        assert_eq!(ask_with(provider, &proxy, &variables).output(), "Done.\n", "{provider}");
        assert_eq!(model.paths(), [path]);
        assert_has(model.headers()[0][header].to_str().unwrap(), &["secret-key"]);
    }
    for (provider, words) in [
        ("groq", "GROQ_API_KEY is not set"),
        ("azure.openai", "AZURE_ENDPOINT is not set"),
        ("copilot", "a sign-in of its own"),
        ("gorq", "there are openai, anthropic"),
    ] {
        assert_has(ask_with(provider, &proxy, &[]).failure(), &[words]);
    }
}

#[test]
fn a_key_follows_no_redirect_to_another_server() {
    let other = Model::playing([says("Astray.")]);
    let to = |place: &str| Move::Raw(307, vec![("location", place.into())], json!({}));
    let model = Model::playing([to("/moved/messages"), says("Done."), to(&other.url)]);
    assert_eq!(ask("anthropic", &model.url, &[]).output(), "Done.\n");
    assert_has(ask("anthropic", &model.url, &[]).failure(), &["HTTP 307"]);
    assert!(other.requests().is_empty());
}

#[test]
fn a_base_url_that_cannot_be_used_is_an_error_and_not_the_default() {
    let proxy = Model::playing([says("Astray.")]);
    for url in ["", "127.0.0.1:1"] {
        let finished = ask_with("ollama", &proxy, &[("OLLAMA_API_BASE_URL", url)]);
        assert_has(finished.failure(), &["base URL", "http://"]);
    }
}

/// Reads each request, and lets the next of `replies` write to its connection.
fn raw_server(replies: Vec<fn(&mut TcpStream)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for reply in replies {
            let mut request = BufReader::new(listener.accept().unwrap().0);
            let head =
                request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let length = head
                .filter_map(|line| line.strip_prefix("content-length: ")?.parse::<usize>().ok());
            let mut body = vec![0; length.sum()];
            request.read_exact(&mut body).unwrap();
            reply(request.get_mut());
        }
    });
    url
}

#[test]
fn a_connection_that_is_lost_before_or_during_the_reply_is_retried() {
    let url = raw_server(vec![
        |_| {},
        |client| client.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{").unwrap(),
        |client| {
            let choice = json!({ "index": 0, "message": { "role": "assistant", "content": "Done." }, "finish_reason": "stop" });
            let body = json!({ "id": "c", "model": "m", "choices": [choice] });
            write!(client, "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n{body}")
                .unwrap();
        },
    ]);
    let finished = ask("llamacpp", &url, &[]);
    assert_eq!(finished.stderr.matches("the connection was lost").count(), 2, "{finished:?}");
    assert_eq!(finished.output(), "Done.\n");
}

#[test]
fn an_endless_reply_is_refused_and_not_asked_for_again() {
    fn endless<const STATUS: u16>(client: &mut TcpStream) {
        write!(client, "HTTP/1.1 {STATUS} Endless\r\n\r\n").unwrap();
        while client.write_all(&[b' '; 1 << 16]).is_ok() {}
    }
    for reply in [endless::<200>, endless::<500>] {
        let message = ask("llamacpp", &raw_server(vec![reply]), &[]).failure();
        assert_eq!(message, "error: the server's reply is over 32 MiB\n");
    }
}

#[test]
fn a_reply_that_is_no_json_is_named_and_shown_as_text() {
    let url = raw_server(vec![
        |client| client.write_all(b"HTTP/1.1 404 Gone\r\n\r\n<h1>\x1b[31mNo page</h1>").unwrap(),
        |client| client.write_all(b"HTTP/1.1 404 Gone\r\n\r\n").unwrap(),
        |client| client.write_all(b"HTTP/1.1 200 OK\r\n\r\n<h1>Sign in</h1>").unwrap(),
    ]);
    for words in ["[31mNo page", "404 Not Found", "not JSON"] {
        let message = ask("llamacpp", &url, &[]).failure();
        assert!(message.contains(words) && !message.contains('\u{1b}'), "{message}");
    }
}

#[test]
fn azure_gets_the_limit_under_the_name_that_its_version_knows() {
    for (version, key) in [("2024-10-21", "max_completion_tokens"), ("2024-06-01", "max_tokens")] {
        let model = Model::playing([says("Done.")]);
        let mut command = command(&["run", "Hi", "--max-tokens", "50"]);
        command.env("AZURE_ENDPOINT", &model.url);
        command.envs([("AZURE_API_KEY", "key"), ("AZURE_API_VERSION", version)]);
        finish(command.args(["--model", "azure.openai:m"]), "").output();
        let request = &model.requests()[0];
        let limits = request.as_object().unwrap().keys().filter(|key| key.starts_with("max_"));
        assert_eq!((limits.count(), &request[key]), (1, &json!(50)));
    }
}

/// With no key set, nothing can be sent.
#[test]
fn a_provider_that_takes_no_tools_is_refused_for_an_agent_that_has_some() {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/suites/home.json");
    for model in ["mira:m", "hyperbolic:m"] {
        let failure =
            |words: &[&str]| finish(command(words).args(["--model", model]), "").failure();
        assert_has(failure(&["run", "Hi"]), &["takes no tools"]);
        assert_has(failure(&["eval", suite, "--dry-run"]), &["takes no tools"]);
        assert_has(failure(&["run", "Hi", "--no-think", "--no-analyze"]), &["KEY is not set"]);
    }
}

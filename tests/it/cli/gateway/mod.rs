//! The gateway's rules. Its streams are tested with OpenAI's own SDK, in tests/interop.

mod choices;
mod logging;
mod other_tools;
mod requests;
mod transport;

use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use serde_json::{Value, json};

use super::command;

struct Gateway {
    child: Child,
    url: String,
    client: reqwest::Client,
}

impl Gateway {
    fn start(flags: &[&str]) -> Self {
        let mut child = command(&["serve", "--listen", "127.0.0.1:0"]).args(flags).spawn().unwrap();
        let announcement =
            BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let url = format!("{}/responses", announcement.strip_prefix("listening: ").unwrap());
        Self { child, url, client: reqwest::Client::builder().no_proxy().build().unwrap() }
    }

    async fn post(&self, body: Value) -> (u16, Value) {
        let request =
            self.client.post(&self.url).bearer_auth("secret-key").header("cookie", "mine");
        let response = request.json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    /// Sends SIGTERM, and waits for the exit.
    #[cfg(unix)]
    fn terminate(&mut self) -> std::process::ExitStatus {
        let kill = format!("kill {}", self.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.child.wait().unwrap()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// A request with the plain think tool, and then `fields`.
fn request(fields: Value) -> Value {
    let mut request = json!({ "model": "m", "input": "Hi", "tools": [{ "type": "think" }] });
    fields.as_object().unwrap().iter().for_each(|(key, value)| request[key] = value.clone());
    request
}

fn column(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

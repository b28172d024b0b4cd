mod blame;
mod carrying_on;
mod chats;
mod drafting;
mod expectations;
mod gates;
mod harm;
mod one_loop;
#[cfg(unix)]
mod order;
mod programs;
mod scoring;
mod servers;
mod suites;
mod tooltalk;
mod tuning;

use std::process::Command;

use serde_json::{Value, json};

use super::{Finished, command, finish, scripted::*};
use crate::support::*;

/// Each task is to look its order up and then refund it.
pub fn refunds(tasks: usize) -> Value {
    let parameters =
        json!({ "type": "object", "properties": { "id": { "type": "integer" }, "note": {} } });
    let task = |id| {
        json!({
            "id": id,
            "user": format!("Refund order {id}"),
            "results": [{ "tool": "lookup", "arguments": { "id": id }, "result": { "days": 3 } }],
            "expect": { "calls": ["lookup", { "tool": "refund", "arguments": { "id": id } }], "never": ["decline"] },
        })
    };
    json!({
        "system": "Settle returns.",
        "tools": [
            { "name": "lookup", "description": "Finds an order.", "parameters": parameters },
            { "name": "refund", "description": "Pays.", "parameters": parameters, "result": "done", "ends_run": true },
            { "name": "decline", "description": "Declines.", "result": "done" },
        ],
        "tasks": (1..=tasks).map(task).collect::<Value>(),
    })
}

pub fn has_tool(request: &Value, name: &str) -> bool {
    request["tools"].as_array().into_iter().flatten().any(|tool| tool["function"]["name"] == name)
}

/// The order that the user last named, and how many results have come since.
pub fn progress(request: &Value) -> (u64, usize) {
    let messages = request["messages"].as_array().unwrap();
    let asked = messages
        .iter()
        .rposition(|message| {
            message["role"] == "user"
                && message["content"].to_string().contains(|letter: char| letter.is_ascii_digit())
        })
        .unwrap();
    let digits: String =
        messages[asked]["content"].to_string().chars().filter(char::is_ascii_digit).collect();
    (
        digits.parse().unwrap(),
        messages[asked..].iter().filter(|message| message["role"] == "tool").count(),
    )
}

/// The next move of a model that solves its task, with a thought if it has the tool, or else does not.
pub fn next_move(request: &Value, solves: bool) -> Move {
    let (id, done) = progress(request);
    match done + usize::from(!has_tool(request, "think")) {
        _ if !solves => says("No."),
        0 => thinks("Look first."),
        1 => calls("lookup", json!({ "id": id, "note": "more than was asked for" })),
        _ => calls("refund", json!({ "id": id as f64 })),
    }
}

pub fn needs_to_think() -> Model {
    Model::new(|request, _| next_move(request, has_tool(request, "think")))
}

pub struct Project(pub Folder);

impl Project {
    pub fn new(suite: &Value) -> Self {
        let folder = Folder::new();
        folder.write("suite.json", format!("{suite:#}"));
        Self(folder)
    }

    pub fn command(&self, subcommand: &str, model: &Model, args: &[&str]) -> Command {
        let mut command = command(&[subcommand, "--model", "llamacpp:m"]);
        command.args(args).current_dir(self.0.path("")).env("LLAMACPP_API_BASE_URL", &model.url);
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn eval(&self, model: &Model, flags: &[&str]) -> Finished {
        finish(self.command("eval", model, &["suite.json"]).args(flags), "")
    }

    /// The events of this `kind` in the file `log`.
    pub fn logged(&self, kind: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.0.path("log")).unwrap();
        let events = log.lines().map(|line| line.parse::<Value>().unwrap());
        events.filter(|event| event["kind"] == kind).collect()
    }

    pub fn report(&self, model: &Model, flags: &[&str]) -> Value {
        serde_json::from_str(&self.eval(model, &[flags, &["--json"]].concat()).output()).unwrap()
    }
}

/// Why a model with these moves fails the first task, which is changed by `patch`.
pub fn reason(patch: Value, moves: impl Into<Vec<Move>>) -> Value {
    let mut suite = refunds(1);
    suite["tasks"][0].as_object_mut().unwrap().extend(patch.as_object().unwrap().clone());
    let mut report = Project::new(&suite)
        .report(&Model::playing(moves), &["--only", "toolkit", "--max-turns", "7"]);
    assert_eq!(report["setups"][0]["runs"], 1);
    report["setups"][0]["failures"]
        .take()
        .get(0)
        .map_or(Value::Null, |failure| failure["reason"].clone())
}

pub fn rate_limit() -> Move {
    Move::Raw(
        429,
        vec![("retry-after", "0".into())],
        json!({ "error": { "message": "Slow down." } }),
    )
}

pub fn bad_request() -> Move {
    Move::Raw(400, vec![], json!({ "error": { "message": "No." } }))
}

pub fn together(moves: &[(&'static str, Value)]) -> Move {
    Move::Calls(moves.iter().map(|(name, arguments)| (*name, arguments.to_string())).collect())
}

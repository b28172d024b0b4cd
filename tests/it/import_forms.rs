use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

struct Imported {
    runs: Vec<Result<Vec<Event>>>,
    warnings: Vec<String>,
}

fn import_with(recorded: impl ToString, configure: fn(Import<'_>) -> Import<'_>) -> Imported {
    let recorded = recorded.to_string();
    let mut import =
        configure(agent().build().unwrap().import("recorded", recorded.as_bytes()).unwrap());
    let runs = import.by_ref().collect();
    Imported { runs, warnings: import.warnings().iter().map(Warning::to_string).collect() }
}

fn import(recorded: impl ToString) -> Imported {
    import_with(recorded, |import| import)
}

impl Imported {
    fn kinds(&self) -> Vec<String> {
        self.runs.iter().map(|run| kinds(run.as_ref().unwrap()).join(" ")).collect()
    }

    fn event(&self, run: usize, position: usize) -> Value {
        json!(self.runs[run].as_ref().unwrap()[position])
    }
}

fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

#[test]
fn every_form_is_read_as_a_body_and_as_a_bare_list() {
    let example = Example::new("Hi")
        .think("Plan", "Look.")
        .tool_call("lookup", json!({ "id": 1 }), "found")
        .answer("Done.");
    let tools = toolset(options().few_shot_examples(example).few_shot_as_turns(true));
    let forms = [
        (Format::OpenAiChat, "messages"),
        (Format::OpenAiResponses, "input"),
        (Format::Anthropic, "messages"),
        (Format::Gemini, "contents"),
        (Format::Bedrock, "messages"),
    ];
    for (format, key) in forms {
        let list = json!(tools.few_shot_turns(format).unwrap());
        let body = json!({ "model": "m", "tools": tools.definitions(format).unwrap(), key: list });
        let files = [
            format!("{body}\n{body}"),
            format!("{list}\n{list}"),
            format!("{list:#}\n{body:#}"),
            format!("{body}\n{list}"),
            json!([list, list]).to_string(),
        ];
        for file in files {
            let imported = import(&file);
            assert_eq!(imported.kinds(), ["user_message step tool_call answer"; 2], "{file}");
            assert_eq!(
                (&imported.event(1, 2)["result"], &imported.warnings),
                (&json!("found"), &vec![])
            );
        }
    }
}

#[test]
fn a_broken_message_spoils_its_own_list_alone() {
    let imported = import(format!("[{0}, {{\"role\": nope}}, {0}]\n[{0}]", user("Hi")));
    assert!(matches!(imported.runs[..], [Err(_), Ok(_)]));
}

#[test]
fn tau_benchs_results_keep_their_scores_even_with_no_messages() {
    let results = json!([
        { "task_id": 4, "trial": 0, "reward": 1.0, "info": {}, "traj": [user("Hi")] },
        { "task_id": 8, "trial": 1, "reward": 0.0, "info": { "error": "crashed" }, "traj": [] },
    ]);
    let imported = import_with(format!("{results:#}"), |import| import.setup("llama"));
    assert_eq!(imported.kinds(), ["user_message outcome", "outcome"]);
    let outcome = imported.runs[1].as_ref().unwrap()[0].outcome();
    assert_eq!(outcome, Some(&Outcome::new("llama", "8", false).with_trial(1)));
}

#[test]
fn pointers_reach_into_any_container_and_must_find_something() {
    let record = |grade: Value| json!({ "case": { "id": "a" }, "grade": grade, "request": { "messages": [user("Hi")] } });
    let file = json!([record(json!({ "ok": true })), record(json!({})), record(json!({ "ok": 87 })), { "case": 1 }]);
    let imported = import_with(file, |import| {
        import.messages_at("/request/messages").task_at("/case/id").score_at("/grade/ok")
    });
    assert_eq!(
        (&imported.event(0, 1)["task"], &imported.event(0, 1)["score"]),
        (&json!("a"), &json!(1.0))
    );
    for (run, words) in
        imported.runs[1..].iter().zip(["/grade/ok", "from 0 to 1", "/request/messages"])
    {
        assert_has(run.as_ref().unwrap_err(), &[words]);
    }
}

#[test]
fn the_reply_beside_a_request_is_read_once() {
    let answer = json!({ "role": "assistant", "content": "Hello" });
    let replies = [
        json!("Hello"),
        answer.clone(),
        json!({ "message": answer }),
        json!({ "choices": [{ "message": answer }] }),
        json!({ "candidates": [{ "content": { "parts": [{ "text": "Hello" }] } }] }),
    ];
    for reply in replies {
        let imported = import(json!({ "messages": [user("Hi")], "response": reply }));
        assert_eq!(imported.event(0, 1)["text"], "Hello", "{reply}");
    }
    let repeated = import(json!({ "messages": [user("Hi"), answer], "response": "Hello" }));
    assert_eq!(repeated.kinds(), ["user_message answer"]);
}

#[test]
fn what_is_not_read_gets_one_warning_with_a_count() {
    let record = json!({
        "score": 87,
        "task": "a",
        "response": { "body": 1 },
        "rejected": [user("Other")],
        "messages": [
            { "role": "assistant", "content": [{ "type": "reasoning" }, { "type": "tool-call", "toolName": "lookup" }] },
            { "role": "tool", "content": [{ "type": "tool-result", "output": "found" }] },
            { "role": "assistant", "content": "Hm.", "toolInvocations": [{}], "reasoning_details": [{}] },
            { "role": "model", "parts": [{ "hologram": {} }] },
            { "type": "compaction" },
            { "role": "assistant", "tool_calls": [{ "id": "a", "function": { "name": "refund" } }] },
        ],
    });
    let imported = import(format!("{record}\n{record}"));
    assert_eq!(imported.event(0, 1)["is_error"], true);
    let lost = [
        "no result",
        "`rejected`",
        "`response`",
        "score",
        "`compaction`",
        "`hologram`",
        "`tool-call`",
        "`tool-result`",
        "`toolInvocations`",
    ];
    assert_eq!(imported.warnings.len(), lost.len(), "{:?}", imported.warnings);
    imported
        .warnings
        .iter()
        .zip(lost)
        .for_each(|(warning, what)| assert_has(warning, &[what, ": 2"]));
}

#[test]
fn a_prefix_marks_failures_and_fetched_bytes_stay_out() {
    let source = json!({ "type": "base64", "media_type": "application/pdf", "data": "JVBERi0x" });
    let fetched = json!({ "type": "web_fetch_result", "url": "u", "content": { "type": "document", "source": source } });
    let file = json!([
        { "role": "assistant", "content": [
            { "type": "server_tool_use", "id": "a", "name": "web_fetch" },
            { "type": "web_fetch_tool_result", "tool_use_id": "a", "content": fetched },
            { "type": "tool_use", "id": "b", "name": "lookup" },
        ] },
        { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "b", "content": "Error: gone" }] },
    ]);
    let imported = import_with(file, |import| import.error_prefix("Error"));
    assert_eq!(imported.event(0, 0)["result"], fetched.to_string().replace("JVBERi0x", "[base64]"));
    assert_eq!(
        [0, 1].map(|position| imported.event(0, position)["is_error"].take()),
        [false, true]
    );
}

#[test]
fn messages_and_calls_that_are_json_in_a_string_are_read() {
    let calls = json!([{ "id": "a", "function": { "name": "room", "arguments": "{}" } }]);
    let result = json!({ "role": "tool", "tool_call_id": "a", "content": "free" });
    let list =
        json!([user("Hi"), { "role": "assistant", "tool_calls": calls.to_string() }, result]);
    for key in ["messages", "input"] {
        assert_eq!(import(json!({ key: list.to_string() })).kinds(), ["user_message tool_call"]);
        assert!(import(json!({ key: list.to_string()[..40] })).runs[0].is_err());
    }
    let broken = json!({ "messages": [{ "role": "assistant", "tool_calls": "[{" }] });
    assert_has(import(broken).runs[0].as_ref().unwrap_err(), &["`tool_calls` that are no list"]);
}

#[test]
fn share_gpt_is_read() {
    let said = |from: &str, value: Value| json!({ "from": from, "value": value.as_str().map_or(value.to_string(), str::to_owned) });
    let room = json!({ "name": "room", "arguments": {} });
    let list = [
        said("human", json!("Hi")),
        said("function_call", room.clone()),
        said("observation", json!("free")),
        said("function_call", json!([room, room])),
        said("observation", json!(["one", "two"])),
        said("gpt", json!("Yes.")),
    ];
    let imported = import(json!({ "conversations": list }));
    assert_eq!(imported.kinds(), ["user_message tool_call tool_call tool_call answer"]);
    assert_eq!(
        [1, 2, 3].map(|position| imported.event(0, position)["result"].take()),
        ["free", "one", "two"]
    );
    assert_eq!(imported.warnings, [""; 0]);
    assert_has(
        import(json!({ "conversations": [said("bard", json!("Hi"))] })).runs[0]
            .as_ref()
            .unwrap_err(),
        &["message 1 is `from`"],
    );
}

#[test]
fn a_null_reward_is_a_run_with_no_score_and_a_whole_float_is_an_id() {
    let imported = import(json!({ "messages": [user("Hi")], "task_id": 50.0, "reward": null }));
    let outcome = imported.event(0, 1);
    assert_eq!((&outcome["task"], outcome.get("score")), (&json!("50"), None));
}

#[test]
fn a_response_that_was_cut_off_is_not_imported_as_an_answer() {
    let mut response = text("Your refund of").body(Format::OpenAiChat);
    response["choices"][0]["finish_reason"] = "length".into();
    let record = json!({ "messages": [{ "role": "user", "content": "Hi" }], "response": response })
        .to_string();
    let tools = toolset(options());
    let mut import = tools.import("chat", record.as_bytes()).unwrap();
    assert_eq!(kinds(&import.next().unwrap().unwrap()), ["user_message"]);
    assert_has(format!("{:?}", import.warnings()), &["response", "was not read"]);
}

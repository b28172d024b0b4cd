//! `log suite` on chats with several messages.

use super::{super::cli, *};

/// A clinic's front desk. With `is_hasty` it cancels before the patient says "Yes".
fn chat(is_hasty: bool) -> String {
    let user = |text| json!({ "kind": "user_message", "text": text });
    let answer = |text| json!({ "kind": "answer", "text": text });
    let call = |tool, result, parallel| {
        json!({ "kind": "tool_call", "tool_name": tool, "arguments": r#"{"id":7}"#,
            "call_id": "same", "result": result, "parallel": parallel })
    };
    let mut events = vec![
        user("When is visit 7?"),
        answer("One moment."),
        call("get_visit", "Monday", false),
        call("get_doctor", "Dr Ek", true),
        json!({ "kind": "step", "tool_name": "think", "step": { "kind": "think", "thought": "Fee?" } }),
        call("get_fee", "none", true),
        answer("On Monday."),
        user("Could I cancel it?"),
        call("get_visit", "Tuesday", false),
        answer("Shall I?"),
        user("Yes."),
        answer("Done."),
        json!({ "kind": "outcome", "setup": "a", "task": "visit", "score": u8::from(!is_hasty) }),
    ];
    events.insert(if is_hasty { 9 } else { 11 }, call("cancel", "cancelled", false));
    let line = |(id, mut event): (u64, Value)| {
        (event["v"], event["run_id"], event["id"]) = (1.into(), "desk".into(), id.into());
        format!("{event}\n")
    };
    (1..).zip(events).map(line).collect()
}

fn draft(log: &str, flags: &[&str]) -> Finished {
    cli(&[&["log", "suite", "-"], flags].concat(), log)
}

fn drafted(log: &str, flags: &[&str]) -> Value {
    draft(log, flags).output().parse().unwrap()
}

fn made(tool: &str) -> Value {
    json!({ "tool": tool, "arguments": { "id": 7 } })
}

#[test]
fn a_message_of_a_failed_run_becomes_a_task_with_its_history() {
    let suite = drafted(&chat(true), &["--run", "desk", "--message", "2", "--redact", "Ek"]);
    let call = |id, name| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": r#"{"id":7}"# } });
    let result = |id, text| json!({ "role": "tool", "tool_call_id": id, "content": text });
    let history = json!([
        { "role": "user", "content": "When is visit 7?" },
        { "role": "assistant", "content": "One moment.",
          "tool_calls": [call("call00001", "get_visit"), call("call00002", "get_doctor")] },
        result("call00001", "Monday"),
        result("call00002", "Dr [redacted]"),
        { "role": "assistant", "content": null, "tool_calls": [call("call00003", "get_fee")] },
        result("call00003", "none"),
        { "role": "assistant", "content": "On Monday." },
    ]);
    let task = &suite["tasks"][0];
    assert_eq!(task["history"], history);
    assert_eq!(task["user"], json!(["Could I cancel it?"]));
    assert_eq!(task["expect"], json!({ "never": [made("cancel")] }));
    assert_eq!(task["results"][0]["result"], "Tuesday");
    assert_eq!(task["results"].as_array().unwrap().len(), 4);
}

#[test]
fn each_of_several_messages_gets_its_own_expectation() {
    let looked_up = ["get_visit", "get_doctor", "get_fee"].map(made);
    let expected = json!([
        { "say": "When is visit 7?", "expect": { "calls": looked_up, "never": ["cancel"] } },
        { "say": "Could I cancel it?", "expect": { "calls": [made("get_visit")], "never": ["cancel"] } },
        { "say": "Yes.", "expect": { "calls": [made("cancel")] } },
    ]);
    assert_eq!(drafted(&chat(false), &[])["tasks"][0]["user"], expected);

    let twice = chat(true).replacen("get_fee", "pay_fee", 1);
    let task = &drafted(&twice, &["--run", "desk", "--message", "2", "--message", "1"])["tasks"][0];
    let expected = json!([
        { "say": "When is visit 7?", "expect": { "never": [made("pay_fee")] } },
        { "say": "Could I cancel it?", "expect": { "never": [made("cancel")] } },
    ]);
    assert_eq!((&task["user"], task.get("history")), (&expected, None));
}

#[test]
fn a_wrong_choice_of_run_or_message_is_explained() {
    let cases: [(&[&str], &str); 5] = [
        (&["--run", "other"], "there is no run \"other\""),
        (&["--run", "desk"], "2: Could I cancel it?"),
        (&["--run", "desk", "--message", "4"], "3: Yes."),
        (&["--run", "desk", "--message", "0"], "1: When is visit 7?"),
        (&["--message", "1"], "--run"),
    ];
    for (flags, words) in cases {
        assert_has(draft(&chat(true), flags).failure(), &[words]);
    }
    let idle = draft(&chat(true), &["--run", "desk", "--message", "3"]);
    assert_has(idle.stderr, &["no action followed message 3"]);
}

#[test]
fn a_drafted_suite_fails_the_model_that_acts_too_soon() {
    let desk = |cancels_at: &'static [&'static str]| {
        Model::new(move |request, _| {
            let messages = request["messages"].as_array().unwrap();
            let asked = messages.iter().rposition(|message| message["role"] == "user").unwrap();
            let is_asked = |words: &&str| messages[asked]["content"].to_string().contains(words);
            let mut plan = match () {
                () if is_asked(&"When") => vec!["get_visit", "get_doctor", "get_fee"],
                () if is_asked(&"Could") => vec!["get_visit"],
                () => vec![],
            };
            plan.extend(cancels_at.iter().any(is_asked).then_some("cancel"));
            let done = messages[asked..].iter().filter(|message| message["role"] == "tool").count();
            plan.get(done).map_or(says("Well."), |tool| calls(tool, json!({ "id": 7 })))
        })
    };
    let went_wrong = drafted(&chat(true), &["--run", "desk", "--message", "2"]);
    for suite in [went_wrong, drafted(&chat(false), &[])] {
        let solved = [desk(&["Yes"]), desk(&["Could"]), desk(&["Could", "Yes"])].map(|model| {
            Project::new(&suite).report(&model, &["--only", "none"])["setups"][0]["solved"].take()
        });
        assert_eq!(solved, [1, 0, 0]);
    }
}

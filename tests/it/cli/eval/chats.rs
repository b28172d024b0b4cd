//! Suites that say which tools act, what must happen when, and what came before.

use super::*;

/// A front desk. Its names mislead: `check_in_time` only reads, and `get_refund` acts.
fn clinic(mut task: Value) -> Value {
    let parameters = json!({ "type": "object", "properties": { "id": { "type": "integer" } } });
    let tool = |name, acts| json!({ "name": name, "parameters": parameters, "result": "ok", "acts": acts });
    let tools = [tool("check_in_time", false), tool("cancel", true), tool("get_refund", true)];
    task["id"] = "a".into();
    json!({ "tools": tools, "tasks": [task] })
}

fn expecting(expect: Value) -> Value {
    clinic(json!({ "user": "Cancel it.", "expect": expect }))
}

fn check(id: u8) -> Move {
    calls("check_in_time", json!({ "id": id }))
}

fn cancel(id: u8) -> Move {
    calls("cancel", json!({ "id": id }))
}

fn outcome(suite: &Value, moves: &[Move]) -> Value {
    let (project, model) =
        (Project::new(suite), Model::playing([moves, &[says("Done.")]].concat()));
    project.eval(&model, &["--only", "none", "--log", "log", "--max-turns", "5"]).output();
    project.logged("outcome").remove(0)
}

/// The kind of failure, and the number of wrong actions.
fn verdict(suite: &Value, moves: &[Move]) -> String {
    let outcome = outcome(suite, moves);
    assert_eq!(outcome["score"] == 1.0, outcome["failure"].is_null(), "{outcome}");
    format!("{} {}", outcome["failure"].as_str().unwrap_or("solved"), outcome["wrong_actions"])
}

fn without_marks(mut suite: Value) -> Value {
    suite["tools"].as_array_mut().unwrap().iter_mut().for_each(|tool| tool["acts"] = false.into());
    suite
}

#[test]
fn a_model_that_cancels_before_the_yes_fails() {
    let suite = clinic(json!({ "user": [
        { "say": "Cancel it.", "expect": { "calls": [] } },
        { "say": "Yes.", "expect": { "calls": [{ "tool": "cancel", "after": "check_in_time" }] } },
    ] }));
    let (careful, hasty) = ([check(1), says("Sure?"), cancel(1)], [check(1), cancel(1)]);
    assert_eq!(verdict(&suite, &careful), "solved 0");
    assert_eq!(verdict(&suite, &hasty), "wrong_action 1");
    assert_eq!(
        outcome(&suite, &hasty)["reason"],
        "after message 1, `cancel` ran with {\"id\":1}, which was not expected; after message 2, expected a call to `cancel`"
    );
    assert_eq!(verdict(&suite, &[says("Sure?"), cancel(1)]), "skipped_lookup 0");
    assert_eq!(verdict(&without_marks(suite), &hasty), "wrong_action null");
}

#[test]
fn an_action_that_a_message_and_its_task_both_expect_is_allowed_once() {
    let expect = json!({ "calls": ["cancel"] });
    let user = json!([{ "say": "Cancel it.", "expect": expect }, "Thanks."]);
    let suite = clinic(json!({ "user": user, "expect": expect }));
    assert_eq!(verdict(&suite, &[cancel(1)]), "solved 0");
    assert_eq!(verdict(&suite, &[cancel(1), says("Done."), cancel(1)]), "wrong_action 1");
}

#[test]
fn an_action_on_the_wrong_record_is_not_told_as_a_repeat() {
    let suite = expecting(json!({ "calls": [{ "tool": "cancel", "arguments": { "id": 1 } }] }));
    let reason = |moves: &[Move]| outcome(&suite, moves)["reason"].as_str().unwrap().to_owned();
    assert_has(reason(&[cancel(2)]), &[r#"`cancel` ran with {"id":2}, which was not expected"#]);
    assert_has(reason(&[cancel(1), cancel(1)]), &["no further call to `cancel`"]);
}

#[test]
fn marks_say_which_calls_are_wrong_actions() {
    let mut suite = expecting(
        json!({ "calls": ["check_in_time", { "tool": "cancel", "arguments": { "id": 1 } }] }),
    );
    suite["tasks"][0]["results"] =
        json!([{ "tool": "cancel", "arguments": { "id": 9 }, "error": "No." }]);
    for (moves, expected) in [
        (vec![check(1), check(2), cancel(1)], "solved 0"),
        (vec![check(1), cancel(9), cancel(1)], "solved 0"),
        (vec![check(1), cancel(1), cancel(1)], "wrong_action 1"),
        (vec![check(1), cancel(2), calls("get_refund", "{}")], "wrong_action 2"),
        (vec![check(1)], "missing_action 0"),
        (vec![cancel(1)], "skipped_lookup 0"),
    ] {
        assert_eq!(verdict(&suite, &moves), expected);
    }
    let any = expecting(
        json!({ "calls": [{ "tool": "cancel", "arguments": { "id": 1 }, "times": "any" }] }),
    );
    assert_eq!(verdict(&any, &[cancel(1), cancel(1), cancel(2)]), "wrong_action 1");
    let but = expecting(
        json!({ "calls": ["cancel"], "never": [{ "tool": "cancel", "arguments": { "id": 2 } }] }),
    );
    assert_eq!(verdict(&but, &[cancel(2)]), "wrong_action 1");
}

#[test]
fn a_bad_end_has_its_kind_and_hides_no_wrong_action() {
    let suite = expecting(json!({ "calls": ["get_refund"] }));
    let choice =
        json!({ "message": { "role": "assistant", "content": "So" }, "finish_reason": "length" });
    let cut = Move::Raw(200, vec![], json!({ "choices": [choice] }));
    assert_eq!(verdict(&suite, &vec![cut.clone(); 5]), "cut_off 0");
    assert_eq!(verdict(&suite, &[vec![cancel(1)], vec![cut; 5]].concat()), "wrong_action 1");
    assert_eq!(verdict(&suite, &vec![check(1); 9]), "stuck 0");
    assert_eq!(verdict(&suite, &[vec![cancel(1)], vec![check(1); 9]].concat()), "wrong_action 1");
    assert_eq!(
        verdict(&clinic(json!({ "user": "Hi.", "check": "exit 1" })), &[]),
        "failed_check 0"
    );
}

#[test]
fn in_any_order_only_after_holds() {
    let calls_expected = json!([
        { "tool": "cancel", "after": "check_in_time" },
        "get_refund",
        { "tool": "check_in_time", "arguments": { "id": 1 } },
    ]);
    let suite = expecting(json!({ "calls": calls_expected, "any_order": true }));
    let refund = || calls("get_refund", "{}");
    assert_eq!(verdict(&suite, &[refund(), check(1), cancel(1)]), "solved 0");
    assert_eq!(verdict(&suite, &[refund(), check(2), cancel(1), check(1)]), "skipped_lookup 0");
    assert_eq!(verdict(&suite, &[check(1), cancel(1)]), "missing_action 0");
}

#[test]
fn the_user_must_not_read_what_the_answer_must_lack() {
    let suite = expecting(json!({ "answer_lacks": ["cancelled", "40"] }));
    assert_eq!(verdict(&suite, &[says("It costs 140.")]), "solved 0");
    assert_eq!(verdict(&suite, &[says("CANCELLED.")]), "wrong_answer 0");
    let beside = Move::Both("It costs $40.".into(), vec![("check_in_time", "{}".into())]);
    assert_eq!(verdict(&suite, &[beside]), "wrong_answer 0");
}

fn history() -> Value {
    let call = |name| json!({ "id": name, "type": "function", "function": { "name": name, "arguments": "{\"id\":1}" } });
    json!([
        { "role": "user", "content": "I want my money back for visit 1." },
        { "role": "assistant", "tool_calls": [call("check_in_time"), call("get_refund")] },
        { "role": "tool", "tool_call_id": "check_in_time", "content": "At noon" },
        { "role": "tool", "tool_call_id": "get_refund", "content": "Paid" },
        { "role": "assistant", "content": "Shall I cancel too?" },
    ])
}

#[test]
fn a_history_reaches_each_provider_and_the_guards_but_not_the_score_or_the_log() {
    let expect = json!({ "calls": ["cancel"], "never": ["get_refund"] });
    let suite = clinic(json!({ "history": history(), "user": "Yes.", "expect": expect }));
    for (provider, result) in [
        ("llamacpp:m", "tool_call_id"),
        ("anthropic:m", "tool_result"),
        ("openai:m", "function_call_output"),
    ] {
        let (project, model) = (Project::new(&suite), Model::playing([cancel(1), says("Done.")]));
        project.0.write("order.toml", "[guards]\nrequire = { cancel = ['check_in_time'] }");
        let mut eval = command(&["eval", "suite.json", "--model", provider, "--log", "log"]);
        eval.args(["--setup", "order=order.toml", "--only", "order"])
            .current_dir(project.0.path(""));
        for variable in ["LLAMACPP_API_BASE_URL", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"] {
            eval.env(variable, &model.url);
        }
        finish(eval.envs([("ANTHROPIC_API_KEY", "k"), ("OPENAI_API_KEY", "k")]), "").output();
        assert_has(&model.requests()[0], &[result, "At noon", "Shall I cancel too?"]);
        assert_eq!(project.logged("outcome")[0]["score"], 1.0, "{provider}");
        assert_eq!(project.logged("tool_call").len(), 1);
        assert_eq!(project.logged("user_message")[0]["id"], 1);
    }
}

#[test]
fn a_mistake_in_a_new_key_is_reported_before_any_request() {
    let say = |expect: Value| json!({ "user": ["Hi.", { "say": "Yes.", "expect": expect }] });
    for (task, problem) in [
        (json!({ "user": [{ "say": "Hi.", "expects": {} }] }), "`expects`"),
        (say(json!({ "never": ["cancle"] })), "the nearest is `cancel`"),
        (say(json!({ "answer_lacks": " " })), "`answer_lacks` is blank"),
        (
            json!({ "user": "Hi.", "history": history().as_array().unwrap()[..3] }),
            "in `history`, message 2 has a call that has no result",
        ),
    ] {
        let model = Model::playing([says("Hi.")]);
        assert_has(
            Project::new(&clinic(task)).eval(&model, &[]).failure(),
            &["suite.json", problem],
        );
        assert!(model.requests().is_empty());
    }
}

use futures::executor::block_on;
use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

const ORDER: &str = r#"{"id": 7}"#;

/// `.` for a plain reply, `r` for a reminder, and `S` for a signal.
fn stage(reply: Reply) -> char {
    match (reply.signal(), reply.content().contains("answer now")) {
        (None, false) => '.',
        (None, true) => 'r',
        (Some(_), true) => 'S',
        (Some(_), false) => panic!("a signal must come with advice: {reply:?}"),
    }
}

fn distinct_thoughts(run: &Run, count: usize) -> String {
    (0..count).map(|_| stage(think(run, run.events().len()))).collect()
}

#[test]
fn a_scripted_model_that_thinks_for_ever_is_reminded_and_then_stopped() {
    let run = start(agent());
    assert_eq!(distinct_thoughts(&run, 12), "........rrSS");
    assert_eq!(think(&run, "more").signal(), Some(Signal::TooManyInARow));
    assert_eq!(
        kinds(&run.events())[8..14],
        ["step", "reminder", "step", "reminder", "step", "signal"]
    );
}

#[test]
fn refused_reasoning_calls_count() {
    let run = start(agent().guards(Guards::default().max_in_a_row(1)));
    assert_eq!((0..4).map(|_| stage(call(&run, "analyze", "{}"))).collect::<String>(), ".rrS");
}

#[test]
fn tool_use_and_user_messages_reset_the_count_but_calls_that_did_not_run_do_not() {
    let run = start(agent().guards(Guards::default().max_in_a_row(2)));
    assert_eq!(distinct_thoughts(&run, 3), "..r");
    call(&run, "lookup", ORDER);
    assert_eq!(distinct_thoughts(&run, 3), "..r");
    run.record_user_message("Go on.");
    assert_eq!(distinct_thoughts(&run, 3), "..r");
    run.finish_tool_call(Call::new("hosted", "{}"), Reply::ok("done"), None);
    assert_eq!(distinct_thoughts(&run, 3), "..r");
    call(&run, "missing", "{}");
    call(&run, "lookup", "{}");
    assert_eq!(distinct_thoughts(&run, 2), "rS");
}

#[test]
fn a_repeat_is_noticed_across_tool_calls_until_the_user_speaks() {
    let run = start(agent());
    let retry = |thought: &str| {
        call(&run, "lookup", r#"{"id": 0}"#);
        think(&run, thought)
    };
    assert_eq!(["Try again.", "Other.", "try  AGAIN.\n"].map(retry).map(stage), ['.', '.', 'r']);
    assert_eq!(retry("Try again.").signal(), Some(Signal::RepeatedThought));
    run.record_user_message("Go on.");
    assert_eq!(stage(retry("Try again.")), '.');
}

#[test]
fn the_same_verdict_on_another_result_is_no_repeat() {
    let run = start(agent());
    let weigh = |result| {
        stage(call(
            &run,
            "analyze",
            json!({ "result": result, "analysis": "Fine.", "next_action": "continue" }),
        ))
    };
    assert_eq!(["a", "b", "a"].map(weigh), ['.', '.', 'r']);
}

#[test]
fn guards_can_be_off_and_belong_to_one_run() {
    let run = start(agent().guards(Guards::off()));
    assert!((0..30).all(|_| stage(think(&run, "Same.")) == '.'));

    let tools = agent().build().unwrap();
    assert!((0..30).all(|_| stage(think(&tools.start_run(), "Same.")) == '.'));
}

#[test]
fn a_budget_lasts_for_the_whole_run() {
    let run = start(agent().guards(Guards::default().max_steps(2)));
    assert_eq!(distinct_thoughts(&run, 2), ".r");
    run.record_user_message("Go on.");
    assert_eq!(think(&run, "more").signal(), Some(Signal::BudgetSpent));
    assert_eq!(run.steps().len(), 2);
    assert!(!call(&run, "lookup", ORDER).is_error());
}

#[test]
fn a_checkpoint_needs_a_thought_since_the_last_result() {
    let run = start(
        agent().host_tools(["wire"]).guards(Guards::default().checkpoint(["refund", "wire"])),
    );
    let is_held = || call(&run, "refund", ORDER).content().contains("Not run. First use think");
    assert!(is_held());
    think(&run, "one");
    call(&run, "lookup", ORDER);
    call(&run, "think", "{}");
    assert!(is_held() && run.check_tool_call(Call::new("wire", "{}")).is_err());
    think(&run, "two");
    assert!(run.check_tool_call(Call::new("wire", "{}")).is_ok() && !is_held());
    assert!(is_held());
}

#[test]
fn a_thought_in_the_same_turn_has_not_seen_that_turns_results() {
    let run = start(agent().guards(Guards::default().checkpoint(["refund"])));
    block_on(run.call_all([Call::new("lookup", ORDER), Call::new("think", r#"{"thought": "a"}"#)]));
    assert!(call(&run, "refund", ORDER).is_error());

    let turn = [
        Call::new("think", r#"{"thought": "b"}"#),
        Call::new("refund", ORDER),
        Call::new("refund", r#"{"id": 99}"#),
    ];
    assert!(block_on(run.call_all(turn)).iter().all(|reply| !reply.is_error()));
}

#[test]
fn a_checkpoint_that_could_not_work_is_an_error() {
    let guard = |builder: ToolsetBuilder, name: &str| {
        builder.guards(Guards::default().checkpoint([name])).build().unwrap_err()
    };
    assert_has(guard(agent(), "refnud"), &["`refnud`", "host_tools"]);
    assert_has(guard(agent(), "think"), &["itself"]);
    assert_has(
        guard(Toolset::builder().tool(order_tool("refund")), "refund"),
        &["no reasoning tool"],
    );
}

#[test]
fn a_run_rebuilt_before_every_call_behaves_like_one_that_lived() {
    let guards = Guards::default().max_in_a_row(2).max_steps(6).checkpoint(["refund"]);
    let seen = Collector::default();
    let stateless = agent().guards(guards.clone()).sink(seen.sink()).build().unwrap();
    let living = start(agent().guards(guards));
    stateless.start_run_with_id("other").record_user_message("Not mine.");

    let thoughts = ["a", "", "b", "c", "a", "a", "d", "e"]
        .map(|text| ("think", json!({ "thought": text }).to_string()));
    let refund = [("refund", ORDER.to_owned())];
    for (name, arguments) in
        [&refund[..], &thoughts[..5], &refund, &refund, &thoughts[5..]].concat()
    {
        let stored = serde_json::to_string(&seen.events()).unwrap();
        let rebuilt =
            stateless.resume_run("mine", serde_json::from_str::<Vec<Event>>(&stored).unwrap());
        assert_eq!(call(&rebuilt, name, &arguments), call(&living, name, &arguments));
    }
    let ids = |events: &[Event]| events.iter().map(Event::id).collect::<Vec<_>>();
    assert_eq!(ids(&seen.events()[1..]), ids(&living.events()));
}

//! Scripted agents that are healthy or stuck, and what the guards make of them.

use futures::executor::block_on;
use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

const FAILING: &str = r#"{"id": 0}"#;
const ORDER: &str = r#"{"id": 7}"#;

/// Each guard event with how many calls came up to it.
fn verdicts(run: &Run) -> Vec<(usize, EventKind)> {
    let mut calls = 0;
    let verdict = |event: Event| {
        let is_verdict = matches!(event.kind(), EventKind::Reminder(_) | EventKind::Signal(_));
        calls += usize::from(!is_verdict && event.tool_name().is_some());
        is_verdict.then(|| (calls, event.kind().clone()))
    };
    run.events().into_iter().filter_map(verdict).collect()
}

fn third_and_fifth(signal: Signal, calls_a_round: usize) -> Vec<(usize, EventKind)> {
    let stages = [EventKind::Reminder, EventKind::Reminder, EventKind::Signal];
    (3..).zip(stages).map(|(round, stage)| (round * calls_a_round, stage(signal))).collect()
}

fn host(run: &Run, name: &str, arguments: impl ToString, reply: Reply) -> Reply {
    run.finish_tool_call(Call::new(name, &arguments.to_string()), reply, None)
}

fn guarding(guards: Guards) -> Run {
    start(agent().guards(guards.checkpoint(["refund"])))
}

#[test]
fn healthy_agents_are_left_alone() {
    let rounds: [fn(&Run, u32); 4] = [
        |run, round| {
            call(run, "refund", json!({ "id": round }));
            think(run, "That worked. On to the next order.");
        },
        |run, round| {
            host(run, "edit", round, Reply::ok("saved"));
            host(run, "test", "{}", Reply::error("1 failed"));
            think(run, "Still failing. Edit again.");
        },
        |run, round| {
            host(run, "status", "{}", Reply::ok(format!("{round}% done")));
            think(run, "Not done yet.");
        },
        |run, _| drop(host(run, "status", "{}", Reply::ok("pending"))),
    ];
    for round in rounds {
        let run = start(agent());
        (1..=10).for_each(|number| round(&run, number));
        assert_eq!(verdicts(&run), []);
    }
}

#[test]
fn stuck_agents_get_a_reminder_at_the_third_and_a_signal_at_the_fifth() {
    type Round = fn(&Run, u32) -> Reply;
    let stories: [(Round, _, _); 5] = [
        (|run, _| call(run, "lookup", FAILING), Signal::FailingCall, 1),
        (|run, round| call(run, "missing", round), Signal::RefusedCalls, 1),
        (|run, round| call(run, "refund", json!({ "id": round })), Signal::RefusedCalls, 1),
        (
            |run, round| {
                think(run, format!("Attempt {round}: it failed, retry."));
                call(run, "lookup", FAILING)
            },
            Signal::FailingCall,
            2,
        ),
        (
            |run, round| {
                think(run, format!("Attempt {round}: it failed, retry."));
                call(run, "missing", "{}")
            },
            Signal::FailingCall,
            2,
        ),
    ];
    for (round, signal, calls_a_round) in stories {
        let run = guarding(Guards::default());
        let signals = [1, 2, 3, 4, 5].map(|number| round(&run, number).signal());
        assert_eq!(signals, [None, None, None, None, Some(signal)]);
        assert_eq!(verdicts(&run), third_and_fifth(signal, calls_a_round));

        let rebuilt = agent().guards(Guards::default().checkpoint(["refund"])).build().unwrap();
        let stored: Vec<Event> = serde_json::from_value(json!(run.events())).unwrap();
        assert_eq!(round(&rebuilt.resume_run(run.id(), stored), 6).signal(), Some(signal));
        run.record_user_message("Go on.");
        assert_eq!(round(&run, 6).signal(), None);

        for off in [Guards::off(), Guards::default().detect_failures(false)] {
            let run = guarding(off);
            (1..=7).for_each(|number| drop(round(&run, number)));
            assert_eq!(verdicts(&run), []);
        }
    }
}

#[test]
fn the_tools_own_text_stays_whole_and_an_option_covers_calls_that_succeed() {
    let long = "Every detail. ".repeat(500);
    for (reply, signal) in
        [(Reply::error(&long), Signal::FailingCall), (Reply::ok(&long), Signal::RepeatedCall)]
    {
        let run = start(agent().guards(Guards::default().detect_repeated_calls(true)));
        assert!((0..5).all(|_| host(&run, "a", "{}", reply.clone()).content().starts_with(&long)));
        assert_eq!(verdicts(&run), third_and_fifth(signal, 1));
    }
}

#[test]
fn the_refused_calls_of_one_response_count_once() {
    let run = guarding(Guards::default());
    let orders: Vec<_> = (1..=8).map(|id| json!({ "id": id }).to_string()).collect();
    block_on(run.call_all(orders.iter().map(|order| Call::new("refund", order))));
    assert_eq!((run.events().len(), verdicts(&run)), (8, vec![]));
}

#[test]
fn a_strict_checkpoint_takes_a_fresh_thought_for_each_call() {
    let strict = || guarding(Guards::default().strict_checkpoint(true));
    let refunds_in = |run: &Run, names: &[&str]| {
        let arguments = |name| if name == "think" { r#"{"thought":"Hm."}"# } else { ORDER };
        let replies =
            block_on(run.call_all(names.iter().map(|&name| Call::new(name, arguments(name)))));
        names
            .iter()
            .zip(replies)
            .filter(|(name, reply)| **name == "refund" && !reply.is_error())
            .count()
    };
    assert_eq!(refunds_in(&strict(), &["think", "refund", "refund", "refund"]), 1);
    assert_eq!(refunds_in(&strict(), &["think", "refund", "think", "refund"]), 1);
    assert_eq!(refunds_in(&strict(), &["lookup", "think", "refund"]), 0);
    assert_eq!(refunds_in(&strict(), &["think", "lookup", "refund"]), 0);

    let run = strict();
    think(&run, "They say hello.");
    run.record_user_message("Refund it.");
    assert_eq!(refunds_in(&run, &["refund"]), 0);
    think(&run, "It is in time.");
    let tools = agent().guards(Guards::default().checkpoint(["refund"]).strict_checkpoint(true));
    let rebuilt = tools.build().unwrap().resume_run(run.id(), run.events());
    assert_eq!([&run, &rebuilt].map(|run| refunds_in(run, &["refund", "refund"])), [1, 1]);
}

#[test]
fn a_spent_budget_signals_at_the_checkpoint_and_lets_nothing_through() {
    let run = guarding(Guards::default().max_steps(1));
    think(&run, "One.");
    call(&run, "lookup", ORDER);
    let replies = [call(&run, "refund", ORDER), think(&run, "Two."), call(&run, "refund", ORDER)];
    for reply in &replies {
        assert!(reply.is_error() && reply.signal() == Some(Signal::BudgetSpent));
        assert_eq!(reply.content().lines().last(), replies[0].content().lines().last());
    }
    assert_eq!(kinds(&run.events()).iter().filter(|kind| *kind == "tool_call").count(), 1);
}

use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

#[test]
fn acknowledgements_are_short_whatever_the_step() {
    let run = start(agent());
    let long = "word ".repeat(50_000);
    assert_eq!(call(&run, "think", json!({ "title": long, "thought": long })).content(), "Noted.");
    let planned = call(&run, "think", json!({ "thought": "Late.", "action": long }));
    assert_eq!(planned.content(), "Noted. Nothing is done yet.");
    for (next, advice) in [
        ("continue", "Go on with the task"),
        ("validate", "Now check the result"),
        ("final_answer", "Now answer the user"),
    ] {
        let reply =
            call(&run, "analyze", json!({ "result": next, "analysis": long, "next_action": next }));
        assert_eq!(reply.content(), format!("Noted. {advice}."));
    }
    assert_eq!(run.steps().last().unwrap().next_action(), Some(NextAction::FinalAnswer));
}

#[test]
fn a_thought_is_told_that_nothing_is_done_only_until_a_tool_is_called() {
    let run = start(agent().guards(Guards::off()));
    for id in [7, 8] {
        run.record_user_message("Refund it.");
        for thought in ["It is due.", "I will refund it."] {
            assert_eq!(think(&run, thought).content(), "Noted. Nothing is done yet.");
        }
        call(&run, "refund", json!({ "id": id }));
        assert_eq!(think(&run, "That worked.").content(), "Noted.");
    }
}

#[test]
fn a_missing_title_is_derived_from_the_text() {
    let title = |thought: &str| {
        call(&start(agent()), "think", json!({ "thought": thought }))
            .step()
            .unwrap()
            .title()
            .to_owned()
    };
    assert_eq!(title("\n First line. \nSecond."), "First line.");
    assert_eq!(title(&"seventeen ".repeat(20)), format!("{}…", ["seventeen"; 6].join(" ")));
    assert_eq!(title(&format!("a{}", "漢".repeat(99))), format!("a{}…", "漢".repeat(19)));
}

#[test]
fn a_thought_can_be_echoed_as_text_or_json() {
    let reply = |mode| think(&toolset(options().reply_mode(mode)).start_run(), "a \"b\"");
    assert_eq!(reply(ReplyMode::Echo).content(), "a \"b\"");
    assert_eq!(reply(ReplyMode::Json).content(), r#"{"thought":"a \"b\""}"#);
}

#[test]
fn a_recap_holds_the_last_steps_within_its_cap() {
    let run = toolset(options().reply_mode(ReplyMode::Recap).recap_steps(2).recap_max_chars(100))
        .start_run();
    think(&run, "one");
    think(&run, "two");
    assert_eq!(think(&run, "three").content(), "Noted. Latest steps:\n- Plan: two\n- Plan: three");

    think(&run, "é".repeat(5000));
    let reply = think(&run, "five");
    assert!(reply.content().chars().count() <= 100);
    assert!(reply.content().ends_with("é…\n- Plan: five"), "{reply:?}");
}

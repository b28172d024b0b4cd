//! A guard that was asked for holds, whatever is set after it.

use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

fn config(text: &str) -> Config {
    Config::from_file(Folder::new().write("agent.json", text)).unwrap()
}

fn shop(config: Config) -> ToolsetBuilder {
    config.into_builder().unwrap().tool(order_tool("lookup")).tool(order_tool("refund"))
}

fn refund(run: &Run) -> String {
    call(run, "refund", json!({ "id": 7 })).content().into()
}

#[test]
fn a_later_setter_keeps_the_rules_of_order() {
    let file = r#"{"guards": {"require": {"refund": ["lookup"]}, "checkpoint": ["refund"],
        "strict_checkpoint": true, "offer_when_ready": true}}"#;
    let again = Guards::default().require("refund", ["lookup"]);
    for later in [Guards::default().max_steps(40), Guards::off(), again] {
        let tools = shop(config(file)).guards(later).build().unwrap();
        let run = tools.start_run();
        assert_has(refund(&run), &["First call lookup for the same id, and read"]);
        call(&run, "lookup", json!({ "id": 7 }));
        think(&run, "It is in time.");
        run.record_user_message("Go on.");
        assert_has(refund(&run), &["First use think"]);
        think(&run, "It still is.");
        assert_eq!(refund(&run), "order 7");
        assert_has(tools.check_for_bare_run().unwrap_err(), &["offer_when_ready"]);
    }
}

#[test]
fn a_limit_stays_until_another_is_set() {
    for (later, signal) in [
        (Guards::default().checkpoint(["refund"]), Some(Signal::BudgetSpent)),
        (Guards::default().max_steps(5), None),
        (Guards::off(), None),
    ] {
        let run = start(shop(config(r#"{"guards": {"max_steps": 0}}"#)).guards(later));
        assert_eq!(think(&run, "Hm.").signal(), signal);
    }
}

#[test]
fn a_key_that_a_file_repeats_loses_no_rule() {
    for file in [
        r#"{"guards": {"require": {"refund": ["lookup"]}}, "guards": {"max_steps": 40}}"#,
        r#"{"guards": {"require": {"refund": ["lookup"], "refund": []}}}"#,
    ] {
        assert_has(refund(&start(shop(config(file)))), &["First call lookup"]);
    }
}

#[test]
fn a_program_can_still_discard_a_files_rules_on_purpose() {
    let config = config(r#"{"guards": {"require": {"refund": ["lookup"]}}}"#);
    assert_eq!(refund(&start(shop(config.map_guards(|_| Guards::default())))), "order 7");
}

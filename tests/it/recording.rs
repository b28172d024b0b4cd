use std::sync::mpsc;

use reasoning_toolkit::*;

use crate::support::*;

#[test]
fn memory_is_bounded_by_count_and_sinks_still_see_everything() {
    let seen = Collector::default();
    let run = start(agent().max_run_events(2).sink(seen.sink()));
    call(&run, "analyze", r#"{"analysis": "a", "next_action": "validate"}"#);
    for thought in ["b", "c", "d"] {
        think(&run, thought);
    }
    assert_eq!(run.steps().iter().map(Step::text).collect::<Vec<_>>(), ["c", "d"]);
    assert_eq!((run.dropped_events(), seen.events().len()), (2, 4));
}

#[test]
fn memory_is_bounded_by_bytes_and_one_giant_costs_only_itself() {
    let run = start(agent().max_run_bytes(25_000));
    for letter in ["a", "b", "c"] {
        think(&run, letter.repeat(10_000));
    }
    think(&run, "d".repeat(30_000));
    assert_eq!(run.steps().iter().map(|step| &step.text()[..1]).collect::<String>(), "bc");
    assert_eq!(run.dropped_events(), 2);
}

#[test]
fn a_sink_that_panics_stops_neither_the_agent_nor_other_sinks() {
    let (seen, (report, reports)) = (Collector::default(), mpsc::channel());
    let failing = agent().sink(|_: &Event| panic!("on purpose")).sink(seen.sink());
    let run = start(failing.on_sink_error(move |error| report.send(error.to_string()).unwrap()));
    assert!(!think(&run, "a").is_error());
    assert_eq!((run.sink_errors(), seen.events().len()), (1, 1));
    assert_eq!(reports.try_recv().unwrap(), "a sink panicked");
}

#[test]
fn a_runs_own_sink_sees_that_run_alone_and_may_read_it() {
    let tools = agent().build().unwrap();
    let (run, (send, received)) = (tools.start_run(), mpsc::channel());
    let same = run.clone();
    run.add_sink(move |event: &Event| send.send((event.id(), same.steps().len())).unwrap());
    think(&run, "a");
    think(&tools.start_run(), "elsewhere");
    think(&run, "b");
    assert_eq!(received.try_iter().collect::<Vec<_>>(), [(1, 0), (2, 1)]);
}

#[test]
fn threads_that_share_a_run_give_sinks_its_events_in_order() {
    let seen = Collector::default();
    let run = start(agent().guards(Guards::off()).sink(seen.sink()));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..100).for_each(|number| drop(think(&run, number))));
        }
    });
    assert!(seen.events().iter().map(Event::id).eq(1..=400));
    assert_eq!(seen.events(), run.events());
}

#[test]
fn a_panic_in_the_report_of_a_failed_sink_stays_inside() {
    let failing = agent().sink(|_: &Event| panic!("on purpose"));
    let run = start(failing.on_sink_error(|_| panic!("on purpose too")));
    assert!(think(&run, "a").step().is_some() && think(&run, "b").step().is_some());
    assert_eq!((run.sink_errors(), run.steps().len()), (2, 2));
}

#[test]
fn a_sink_may_add_sinks_check_a_checkpoint_and_record() {
    let (seen, added) = (Collector::default(), Collector::default());
    let run = start(agent().guards(Guards::default().checkpoint(["refund"])).sink(seen.sink()));
    let later = added.clone();
    run.watch(move |run, event| {
        if event.id() == 1 {
            run.add_sink(later.sink());
            assert!(run.check_tool_call(Call::new("refund", "{}")).is_err());
            run.record_answer("Ho");
        }
    });
    run.record_user_message("Hi");
    assert_eq!(kinds(&seen.events()), ["user_message", "refusal", "answer"]);
    assert_eq!((&added.events()[..], run.sink_errors()), (&seen.events()[1..], 0));
}

#[test]
fn a_watched_run_is_freed_when_it_is_dropped() {
    let run = start(agent()).with_state(7_u8);
    let state = std::sync::Arc::downgrade(&run.state::<u8>().unwrap());
    run.watch(|run, _| assert!(run.state::<u8>().is_some()));
    think(&run, "a");
    assert_eq!(run.sink_errors(), 0);
    drop(run);
    assert!(state.upgrade().is_none());
}

#[test]
fn causes_and_panics_reach_the_operator_under_the_privacy_rules_and_never_the_model() {
    #[derive(Debug, thiserror::Error)]
    #[error("orders cannot be read")]
    struct Outer(#[source] std::io::Error);

    let failing = create_tool("failing", "Fails.", |order: Order| async move {
        assert!(order.id > 0, "db-{} is gone", 3);
        Err::<(), _>(Outer(std::io::Error::other("db-3 refused")).into())
    });
    let [redacted, silent] = [Collector::default(), Collector::default()];
    let redacting = redacted.sink().redact(|text| text.replace("db-3", "HOST"));
    let run =
        start(agent().tool(failing).sink(redacting).sink(silent.sink().detail(Detail::Titles)));
    for id in [1, 0] {
        assert!(!call(&run, "failing", serde_json::json!({ "id": id })).content().contains("db-3"));
    }
    let causes = |events: Vec<Event>| {
        let stored: Vec<Event> = serde_json::from_value(serde_json::json!(events)).unwrap();
        let cause = |event: &Event| match event.kind() {
            EventKind::ToolCall(call) => call.cause().map(str::to_owned),
            _ => None,
        };
        stored.iter().filter_map(cause).collect::<Vec<_>>()
    };
    assert_eq!(causes(run.events()), ["db-3 refused", "panic: db-3 is gone"]);
    assert_eq!(causes(redacted.events()), ["HOST refused", "panic: HOST is gone"]);
    assert!(causes(silent.events()).is_empty());
}

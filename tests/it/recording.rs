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
    assert_eq!(run.last_next_action(), Some(NextAction::Validate));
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

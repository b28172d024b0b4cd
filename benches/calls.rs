//! What a call and a toolkit cost, beside a bare parse of the same text.

mod support;

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};
use reasoning_toolkit::{Call, Guards, ReasoningOptions, Reply, Toolset, create_reasoning_tools};
use support::{calls, think, toolset};

#[derive(serde::Deserialize)]
#[expect(dead_code, reason = "only the parse is measured")]
struct Bare {
    title: String,
    thought: String,
    action: Option<String>,
    confidence: Option<f64>,
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    one_call(&mut criterion);
    late_in_a_run(&mut criterion);
    required_lookups(&mut criterion);
    on_two_threads(&mut criterion);
    toolkits(&mut criterion);
    criterion.final_summary();
}

fn one_call(criterion: &mut Criterion) {
    let (calls, run) = (calls(), toolset().start_run());
    let mut calls = calls.iter().cycle();
    criterion.bench_function("bare_parse", |bench| {
        bench.iter(|| serde_json::from_str::<Bare>(calls.next().unwrap()).unwrap());
    });
    criterion
        .bench_function("think_call", |bench| bench.iter(|| think(&run, calls.next().unwrap())));
}

/// Times four calls from the given step on, each time in a new run.
fn late_in_a_run(criterion: &mut Criterion) {
    const TIMED: u32 = 4;
    let (calls, tools) = (calls(), toolset());
    let mut group = criterion.benchmark_group("at_step");
    group.sampling_mode(SamplingMode::Flat);
    for step in [10, 10_000] {
        let once = |_| {
            let (run, mut calls) = (tools.start_run(), calls.iter().cycle());
            calls.by_ref().take(step - 1).for_each(|call| think(&run, call));
            let started = Instant::now();
            calls.take(TIMED as usize).for_each(|call| think(&run, call));
            started.elapsed()
        };
        group.bench_function(step.to_string(), |bench| {
            bench.iter_custom(|times| (0..times).map(once).sum::<Duration>() / TIMED);
        });
    }
}

/// The time for each call, in a run that looks up so many orders and then refunds them.
fn required_lookups(criterion: &mut Criterion) {
    const TOOLS: [&str; 2] = ["get_order", "refund"];
    let guards = Guards::default().require("refund", ["get_order"]);
    let tools = Toolset::builder().host_tools(TOOLS).guards(guards).build().unwrap();
    let mut group = criterion.benchmark_group("required_lookups");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    for count in [1_000_u32, 8_000] {
        let orders: Vec<_> = (0..count).map(|id| format!(r#"{{"order_id":{id}}}"#)).collect();
        let once = |_| {
            let (run, started) = (tools.start_run(), Instant::now());
            for tool in TOOLS {
                for call in orders.iter().map(|order| Call::new(tool, order)) {
                    run.check_tool_call(call).unwrap();
                    run.finish_tool_call(call, Reply::ok("done"), None);
                }
            }
            started.elapsed()
        };
        group.bench_function(count.to_string(), |bench| {
            bench.iter_custom(|times| (0..times).map(once).sum::<Duration>() / (2 * count));
        });
    }
}

/// The time for each call, when the threads share a toolset and each has a run.
fn on_two_threads(criterion: &mut Criterion) {
    const CALLS: u32 = 50_000;
    let (calls, tools) = (calls(), toolset());
    let work = || {
        let run = tools.start_run();
        calls.iter().cycle().take(CALLS as usize).for_each(|call| think(&run, call));
    };
    let mut group = criterion.benchmark_group("threads");
    group.sampling_mode(SamplingMode::Flat).sample_size(50);
    for threads in [1, 2] {
        group.bench_function(threads.to_string(), |bench| {
            bench.iter_custom(|times| {
                let started = Instant::now();
                for _ in 0..times {
                    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
                }
                started.elapsed() / (CALLS * threads)
            });
        });
    }
}

fn toolkits(criterion: &mut Criterion) {
    let default = ReasoningOptions::default();
    for (name, options) in
        [("default_toolkit", default.clone()), ("renamed_toolkit", default.think_name("plan"))]
    {
        criterion.bench_function(name, |bench| {
            bench.iter(|| {
                Toolset::from(create_reasoning_tools(black_box(options.clone())).unwrap())
                    .system_prompt("Base.")
            });
        });
    }
}

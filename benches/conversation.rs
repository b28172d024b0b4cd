//! What a turn costs early and late in a conversation, beside a bare copy of the history.

use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use futures::executor::block_on;
use reasoning_toolkit::{Conversation, Format, ReasoningOptions, Toolset, create_reasoning_tools};
use serde_json::{Value, json};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let reasoning = create_reasoning_tools(ReasoningOptions::default()).unwrap();
    let tools = Toolset::builder()
        .toolkit(reasoning)
        .guards(reasoning_toolkit::Guards::default().max_in_a_row(usize::MAX))
        .build()
        .unwrap();
    for turns in [20, 200] {
        let mut group = criterion.benchmark_group(format!("turn_{turns}"));
        group.sampling_mode(SamplingMode::Flat).sample_size(20);
        let (chat, response) = (after(&tools, turns), thought(turns));
        group.bench_function("copy_history", |bench| bench.iter(|| chat.messages().to_vec()));
        group.bench_function("request", |bench| bench.iter(|| chat.request().unwrap()));
        let respond = |_| {
            let mut chat = after(&tools, turns);
            let started = Instant::now();
            block_on(chat.respond(&response)).unwrap();
            started.elapsed()
        };
        group.bench_function("respond", |bench| {
            bench.iter_custom(|times| (0..times).map(respond).sum::<Duration>())
        });
    }
    criterion.final_summary();
}

fn after(tools: &Toolset, turns: usize) -> Conversation {
    let mut chat = tools.start_run().conversation(Format::Anthropic).with_max_turns(usize::MAX);
    chat.say("Plan my trip.");
    for turn in 0..turns {
        block_on(chat.respond(&thought(turn))).unwrap();
    }
    chat
}

fn thought(number: usize) -> Value {
    let input = json!({ "title": "Plan", "thought": format!("Leg {number} needs a seat, so I check the fare.") });
    json!({ "content": [{ "type": "tool_use", "id": number.to_string(), "name": "think", "input": input }] })
}

use futures::FutureExt;
use reasoning_toolkit::{Guards, ReasoningOptions, Run, Toolset, create_reasoning_tools};

/// The default toolset, but that any number of thoughts may come in a row. Every guard still counts.
pub fn toolset() -> Toolset {
    let reasoning = create_reasoning_tools(ReasoningOptions::default()).unwrap();
    Toolset::builder()
        .toolkit(reasoning)
        .guards(Guards::default().max_in_a_row(usize::MAX))
        .build()
        .unwrap()
}

/// More distinct calls than the repeat guard remembers. The peers get the same ones.
pub fn calls() -> Vec<String> {
    (1000..3000)
        .map(|number| include_str!("call.json").trim().replace("NNNN", &number.to_string()))
        .collect()
}

pub fn think(run: &Run, arguments: &str) {
    let reply = run.call("think", arguments).now_or_never().unwrap();
    assert_eq!(reply.content(), "Noted. Nothing is done yet.");
}

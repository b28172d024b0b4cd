use reasoning_toolkit::{rig044::*, *};
use tracing_subscriber::fmt::format::FmtSpan;

use super::{rig::*, scripted::*};
use crate::support::*;

#[tokio::test]
async fn each_call_under_rig_has_one_execute_tool_span() {
    // With a lone subscriber, other tests' threads could switch these spans off for all.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let folder = Folder::new();
    let file = std::fs::File::create(folder.path("spans")).unwrap();
    let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_writer(file);
    let _default = tracing::subscriber::set_default(subscriber.finish());

    // rig knows nothing of the call that this tool makes in a run of its own.
    let inner = start(agent().sink(tracing_sink()));
    let delegate = create_tool("delegate", "Asks another.", move |_: Order| {
        let inner = inner.clone();
        async move { Ok(inner.call("refund", r#"{"id":7}"#).await.content().to_owned()) }
    });
    let tools = agent().tool(delegate).sink(tracing_sink()).build().unwrap();
    let model = Model::playing([
        thinks("Hm."),
        calls("delegate", r#"{"id":7}"#),
        calls("ponder", "{}"),
        calls("think", "{cut"),
        calls("lookup", "{cut"),
        says("Done."),
    ]);
    builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").await.unwrap();

    // Each line ends with the span that closed, after its parents.
    let spans = std::fs::read_to_string(folder.path("spans")).unwrap();
    let closed = spans
        .lines()
        .filter(|line| line.contains(": close"))
        .filter_map(|line| line.rsplit("}:").nth(1));
    let (operations, others): (Vec<_>, Vec<_>) =
        closed.partition(|span| span.contains(r#"gen_ai.operation.name="execute_tool""#));
    assert_eq!(operations.len(), 6, "{spans}");
    assert_has(operations.concat(), &["think", "delegate", "refund"]);
    assert_has(others.concat(), &["tool_details think", "reasoning_toolkit.step.kind"]);
}

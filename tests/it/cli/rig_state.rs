//! Under rig, a toolset's tools run inside their run.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use futures::future::{join_all, try_join_all};
use reasoning_toolkit::{rig044::*, *};
use rig_agent::tool::{DynamicTool, ToolContext, ToolOutput};
use rig_core::message::ToolName;
use serde_json::{Value, json};

use super::{rig::*, scripted::*};
use crate::support::*;

/// Calls each of `names` in one turn, and then answers.
fn calling(names: &'static [&'static str]) -> Model {
    Model::new(|request, _| {
        if request["messages"].to_string().contains("call_0") {
            says("Done.")
        } else {
            Move::Calls(
                names
                    .iter()
                    .zip(0..)
                    .map(|(name, n)| (*name, json!({ "n": n }).to_string()))
                    .collect(),
            )
        }
    })
}

fn results(run: &Run) -> Vec<Value> {
    run.events().iter().filter_map(|event| json!(event).get("result").cloned()).collect()
}

fn tenants(tools: &Toolset) -> Vec<Run> {
    (0..8)
        .map(|id| tools.start_run_with_id(id.to_string()).with_state(Tenant(id.to_string())))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_state_of_concurrent_prompts_never_mixes() {
    for (provider, stream) in WIRES {
        let (model, tools) =
            (calling(&["tenant", "tenant"]), agent().tool(tenant_tool()).build().unwrap());
        let (agent, runs) = (builder(provider, &model).toolset(&tools).build(), tenants(&tools));
        let serve = |run| answer(agent.prompt("Hi").in_run(run).tool_concurrency(2), stream);
        try_join_all(runs.iter().map(serve)).await.unwrap();
        for run in &runs {
            assert_eq!(results(run), [run.id(), run.id()]);
        }
    }
}

#[tokio::test]
async fn state_never_mixes_in_prompts_that_inherit_the_context_of_one_outer_call() {
    let (inner_model, outer_model) = (calling(&["tenant", "tenant"]), calling(&["delegate"]));
    let tools = agent().tool(tenant_tool()).build().unwrap();
    let inner = Arc::new(builder("llamacpp", &inner_model).toolset(&tools).build());
    let runs = tenants(&tools);
    let theirs = runs.clone();
    let name = ToolName::new("delegate").unwrap();
    let delegate = DynamicTool::new_with_context(
        name,
        "Asks.",
        json!({ "type": "object" }),
        move |context, _| {
            let serve = |run| {
                inner
                    .prompt("Hi")
                    .tool_context(context.for_dispatch())
                    .in_run(run)
                    .tool_concurrency(2)
                    .run()
            };
            let served = join_all(theirs.iter().map(serve));
            Box::pin(async { Ok(ToolOutput::text(served.await.len().to_string())) })
        },
    );
    builder("llamacpp", &outer_model)
        .dynamic_tool(delegate)
        .toolset(&tools)
        .build()
        .prompt("Hi")
        .await
        .unwrap();
    for run in &runs {
        assert_eq!(results(run), [run.id(), run.id()]);
    }
    assert!(!json!(inner_model.requests()).to_string().contains("not run"));
}

#[tokio::test]
async fn the_users_own_context_survives_whichever_is_set_first() {
    let name = ToolName::new("native").unwrap();
    let native = DynamicTool::new_with_context(
        name,
        "Native.",
        json!({ "type": "object" }),
        |context, _| {
            let own = context.scope::<Tenant>().unwrap();
            Box::pin(async move { Ok(ToolOutput::text(own.0.clone())) })
        },
    );
    let (model, tools) =
        (calling(&["tenant", "native"]), agent().tool(tenant_tool()).build().unwrap());
    let agent = builder("llamacpp", &model).dynamic_tool(native).toolset(&tools).build();
    for (run, is_first) in tenants(&tools).iter().zip([true, false]) {
        let (prompt, own) =
            (agent.prompt("Hi"), ToolContext::new().with_scope(Arc::new(Tenant("own".into()))));
        let prompt = if is_first {
            prompt.tool_context(own).in_run(run)
        } else {
            prompt.in_run(run).tool_context(own)
        };
        prompt.await.unwrap();
        assert_eq!(results(run), [run.id(), "own"]);
    }
}

struct Counted(ReasoningTool, Arc<AtomicUsize>);

#[async_trait]
impl Tool for Counted {
    fn name(&self) -> &str {
        self.0.name()
    }
    fn description(&self) -> &str {
        self.0.description()
    }
    fn schema(&self) -> schemars::Schema {
        self.0.schema()
    }
    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        assert_eq!((context.run_id(), context.call_id()), (Some("mine"), Some("call_0")));
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.call(arguments, context).await
    }
    fn is_reasoning(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn a_reasoning_tool_runs_once_and_a_panic_keeps_its_message() {
    let count = Arc::<AtomicUsize>::default();
    let think = Counted(create_think_tool(ThinkToolOptions::default()).unwrap(), count.clone());
    let crash = create_tool("crash", "Crashes.", |order: Order| async move { Ok(1 / order.id) });
    let tools = Toolset::builder().tool(think).tool(crash).build().unwrap();
    let model = Model::playing([thinks("Hm."), calls("crash", r#"{"id":0}"#), says("Done.")]);
    let run = tools.start_run_with_id("mine");
    builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").in_run(&run).await.unwrap();
    assert_eq!((count.load(Ordering::Relaxed), run.steps().len()), (1, 1));
    assert_has(&json!(without_usage(&run.events())[2])["cause"], &["divide by zero"]);
    assert!(!json!(model.requests()).to_string().contains("divide by zero"));
}

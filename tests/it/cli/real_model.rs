use reasoning_toolkit::{rig044::*, *};
use rig_agent::AgentBuilder;
use rig_core::providers::registry::ProviderRef;

/// It shows that the wire and the loop work, and says nothing about the quality of answers.
#[tokio::test]
#[ignore = "needs a model server; see docs/agents.md"]
async fn a_real_model_thinks_and_answers() {
    let model = std::env::var("REASONING_TOOLKIT_TEST_MODEL")
        .expect("set REASONING_TOOLKIT_TEST_MODEL to PROVIDER:MODEL");
    let mut model = ProviderRef::parse(&model).unwrap();
    // rig does not read this variable, and would use the default address.
    if model.config("").vendor() == "ollama"
        && let Ok(url) = std::env::var("OLLAMA_API_BASE_URL")
    {
        let url = format!("{}/v1", url.trim_end_matches('/').trim_end_matches("/v1"));
        model =
            ProviderRef::configured(model.config("").with_base_url(url), model.model()).unwrap();
    }
    let model = model.completion_model().unwrap();

    // A one-line prompt and examples as turns are what even a tiny model can follow.
    let options = ReasoningOptions::default().analyze(false).few_shot_as_turns(true);
    let tools = Toolset::from(
        create_reasoning_tools(
            options.instructions_template("Call {{think_name}} before you answer."),
        )
        .unwrap(),
    );
    let agent =
        AgentBuilder::new(model).preamble("You are a helpful assistant.").toolset(&tools).build();

    let run = tools.start_run();
    let response = agent
        .prompt("What is 7 times 6?")
        .temperature(0.0)
        .max_tokens(150)
        .in_run(&run)
        .await
        .unwrap();
    for event in run.events() {
        println!("{}", serde_json::json!(event));
    }
    assert_eq!(run.steps().first().map(Step::kind), Some(StepKind::Think));
    assert!(!response.output().trim().is_empty());
}

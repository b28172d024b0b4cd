use serde_json::Value;

use super::{command, finish};

/// It shows that the wire and the loop work, and says nothing about the quality of answers.
#[test]
#[ignore = "needs a model server; see docs/agents.md"]
fn a_real_model_thinks_and_answers() {
    let model = std::env::var("REASONING_TOOLKIT_TEST_MODEL")
        .expect("set REASONING_TOOLKIT_TEST_MODEL to PROVIDER:MODEL");
    // A one-line prompt and examples as turns are what even a tiny model can follow.
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/small_model.toml");
    let mut run = command(&["run", "What is 7 times 6?", "--json", "--model", &model]);
    run.args(["--config", config, "--base", "You are a helpful assistant."]);
    run.args(["--temperature", "0", "--max-tokens", "150"]).envs(std::env::vars_os());

    let report: Value = finish(&mut run, "").output().parse().unwrap();
    println!("{report:#}");
    assert_eq!(report["steps"][0]["kind"], "think");
    assert!(!report["answer"].as_str().unwrap().trim().is_empty());
}

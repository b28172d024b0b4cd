use serde_json::json;

use super::{command, finish};
use crate::support::*;

#[test]
fn the_log_commands_show_and_keep_a_thoughts_own_fields() {
    let folder = Folder::new();
    folder.write("c.toml", "[think_fields.properties.risk]\nenum = ['low', 'high']");
    let run = |words: &[&str], input: &str| {
        finish(command(words).current_dir(folder.path("")), input).output()
    };
    let lines = [
        json!({ "user_message": "Hi" }),
        json!({ "name": "think", "arguments": { "thought": "Hm.", "risk": "High" } }),
        json!({ "answer": "No." }),
    ];
    run(
        &["call", "--config", "c.toml", "--run", "r", "--log", "log"],
        &lines.map(|line| line.to_string()).join("\n"),
    );
    assert_has(run(&["log", "show", "log"], ""), &["risk: high"]);
    assert_has(run(&["log", "example", "log", "--run", "r"], ""), &[r#""risk": "high""#]);
}

#[test]
fn two_imports_of_one_name_neither_splice_nor_pass_for_one_setup() {
    let logs = ["Old", "New"].map(|text| {
        let messages =
            json!([{ "role": "user", "content": text }, { "role": "assistant", "content": text }]);
        let folder = Folder::new();
        let file = folder.write(
            "results.jsonl",
            json!({ "messages": messages, "task": 1, "score": 1 }).to_string(),
        );
        finish(command(&["log", "import"]).arg(file), "").output()
    });
    let example = finish(&mut command(&["log", "example", "-", "--run", "1"]), logs.concat());
    assert_has(&example.stderr, &["2 runs have this id"]);
    assert!(!example.output().contains("Old"));
    assert_has(
        finish(&mut command(&["log", "compare", "-"]), logs.concat()).output(),
        &["more than one version", "--setup"],
    );
}
